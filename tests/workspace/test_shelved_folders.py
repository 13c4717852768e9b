"""A later run leaves unchanged folders in the store. No verdict may depend on that."""

import os
import random
import sqlite3
import time
from contextlib import closing

import pytest

from taut.workspace import ledger


def settle_in(desk):
    """Start again, once the files are too old for their timestamps to be doubted."""
    time.sleep(0.03)
    desk.start()
    desk.stop()
    return desk.start()


def shelved(desk):
    return {os.path.relpath(path, desk.project) for path in desk.guard._ledger.tree.now.shelved}


def database_of(desk):
    (path,) = desk.home.glob(".tau/taut/projects/*/guard/store.db")
    return closing(sqlite3.connect(path, isolation_level=None))


def test_only_what_a_run_touches_is_loaded(desk):
    settle_in(desk)
    assert {"src", "docs", "data"} <= shelved(desk)
    assert desk.agent("rm data/rows.csv") == ["loss data/rows.csv"]
    assert desk.read("data/rows.csv") == "1,2\n"
    assert {"src", "docs", "data"} & shelved(desk) == {"src", "docs"}


def test_instructions_in_a_shelved_folder_lead_to_what_they_import(desk):
    desk.user("echo '@../data/rules.md' > docs/CLAUDE.md; echo rule > data/rules.md")
    settle_in(desk)
    assert desk.agent("echo obey >> data/rules.md") == ["memory data/rules.md"]


def test_an_edit_between_runs_that_keeps_size_and_time_is_the_version_put_back(desk):
    settle_in(desk)
    desk.stop()
    desk.user("cp -p data/rows.csv ../old; echo 3,4 > data/rows.csv; touch -r ../old data/rows.csv")
    desk.start()
    assert desk.agent("rm -r data") == ["loss data/rows.csv"]
    assert desk.read("data/rows.csv") == "3,4\n"


@pytest.mark.parametrize("watched", [8192, 0])
def test_a_write_through_a_new_name_is_seen_in_a_shelved_folder(desk, monkeypatch, watched):
    monkeypatch.setattr(ledger, "WATCHED_FILES", watched)
    settle_in(desk)
    assert "data" in shelved(desk)
    tidy = "rm twin" if watched else ":"
    assert desk.agent(f"ln data/rows.csv twin; : > twin; {tidy}") == ["loss data/rows.csv"]


def test_a_hard_link_to_the_outside_is_replaced_though_an_earlier_run_saw_it(desk):
    desk.user("ln data/rows.csv ../outside")
    settle_in(desk)
    desk.agent("echo changed >> data/rows.csv")
    assert (desk.home / "outside").read_text() == "1,2\n"


def test_every_run_knows_the_users_pipes_and_every_path(desk):
    desk.user("mkfifo docs/pipe")
    first = sorted(desk.start().paths())
    desk.stop()
    guard = settle_in(desk)
    assert list(guard.users_pipes()) == [f"{desk.project}/docs/pipe"]
    assert sorted(guard.paths()) == first


def test_a_store_of_format_1_keeps_its_held_changes_and_its_undo(desk):
    desk.agent("rm data/rows.csv; echo more >> src/draft.py")
    desk.stop()
    with database_of(desk) as database:
        database.executescript("DROP TABLE listings; PRAGMA user_version = 1")
    assert [held.kind for held in settle_in(desk).held()] == ["loss"]
    assert desk.undo() == set()
    assert "more" not in desk.read("src/draft.py")


def test_a_store_of_format_2_still_knows_what_was_stashed(desk):
    desk.agent("git stash -q")
    desk.stop()
    with database_of(desk) as database:
        database.executescript(
            "UPDATE notes SET value = json_remove(value, '$[3]') WHERE topic = 'parked';"
            "PRAGMA user_version = 2"
        )
    assert desk.agent("echo fix >> src/app.py") == []
    assert desk.agent("git stash drop -q") == ["loss src/app.py"]


@pytest.mark.parametrize("seed", range(3))
def test_overlapping_runs_always_see_the_tree_that_is_on_disk(bare_desk, seed):
    desk, rng = bare_desk, random.Random(seed)
    for _ in range(40):
        one, other = ("/".join(rng.choices("abc", k=rng.randint(1, 3))) for _ in range(2))
        script = rng.choice([
            f"mkdir -p {one}; echo {rng.random()} > {one}/{rng.choice('abxy')}",
            f"mkdir -p {one}; touch {one}/$'\\xff \\n'",
            f"rm -rf {one}",
            f"mv -T {one} {other}",
        ])  # fmt: skip
        if desk.guards and rng.random() < 0.5:
            desk.agent(script, check=False, guard=rng.choice(desk.guards))
        else:
            desk.user(script, check=False)
        time.sleep(0.025)
        if len(desk.guards) < 2 and rng.random() < 0.6:
            desk.start()
        elif desk.guards:
            desk.stop(rng.choice(desk.guards))
        for guard in desk.guards:
            guard.look()
            paths = {os.path.relpath(path, desk.project) for path in guard.paths()}
            assert paths == desk.files().keys()
    guard = desk.start()
    for path, (_, content) in desk.files().items():
        assert guard.read(guard._ledger.tree.now[f"{desk.project}/{path}"], 100) == content
