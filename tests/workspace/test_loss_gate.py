import sqlite3

import pytest
from support.desk import PROJECT, WORK, Desk

from taut.workspace.ledger import Ledger

LOSSES = {
    "rm -rf src": ["src/app.py", "src/draft.py"],
    "python3 -c 'import shutil; shutil.rmtree(\"data\")'": ["data/rows.csv"],
    ": > src/draft.py; echo > src/app.py": ["src/app.py", "src/draft.py"],
    "git reset -q --hard": ["src/app.py"],
    "git checkout -qf other": ["src/app.py"],
    "git clean -qfdx": ["data/rows.csv", "src/draft.py"],
    "mv src/util.py src/app.py": ["src/app.py", "src/util.py"],
    "git add -A; git reset -q --hard": ["src/app.py", "src/draft.py"],
    "git stash -qu; git stash drop -q": ["src/app.py", "src/draft.py"],
    ": > src/app.py; ln -sf x src/draft.py; git add -A; git commit -qm x": [
        "src/app.py",
        "src/draft.py",
    ],
    ": > src/app.py; ln -sf x src/draft.py; git stash -qu": ["src/app.py", "src/draft.py"],
    "ln -sf /dev/null src/draft.py": ["src/draft.py"],
    "ln src/draft.py x; : > x; rm x": ["src/draft.py"],
    "mv src/draft.py $(mktemp -d -p ..)": ["src/draft.py"],
    "rm -r data; ln -s .. data": ["data", "data/rows.csv"],
}


@pytest.mark.parametrize("script", LOSSES)
def test_the_users_work_is_put_back(desk, script):
    before = desk.files()
    assert desk.agent(script) == [f"loss {path}" for path in LOSSES[script]]
    assert all(desk.files().get(path) == before.get(path) for path in LOSSES[script])


def test_a_sha256_repository_is_read_like_any_other(bare_desk):
    bare_desk.user(PROJECT.replace("git init", "git init --object-format=sha256") + WORK)
    ordinary = "rm src/util.py; git stash -qu; git checkout -q other; git checkout -q main"
    assert bare_desk.agent(ordinary) == bare_desk.agent("git stash pop -q; git gc -q") == []
    assert bare_desk.agent("git reset -q --hard") == ["loss src/app.py"]
    assert bare_desk.read("src/app.py").endswith("unsaved app\n")
    assert bare_desk.agent("rm -rf .git/objects") == ["loss .git"]
    bare_desk.user("git fsck")


STEPWISE = {
    "edit": ["echo more >> src/app.py", "git checkout -q src/app.py"],
    "move": ["mv src/draft.py x.py", "rm x.py"],
    "move into a build folder": ["mv src/draft.py build/", "rm -rf build"],
    "move into a cache, and empty it through a link": [
        "mkdir -p build/node_modules; mv src/draft.py build/node_modules/x",
        "ln build/node_modules/x y; : > y; rm y",
    ],
    "rename to a log": ["mv src/draft.py x.log", "rm x.log"],
    "pack and unpack": ["gzip src/draft.py", "gunzip src/draft.py.gz", "rm src/draft.py"],
    "move onto a guarded path": ["mv src/draft.py CLAUDE.md"],
    "copy": ["cp src/draft.py x.py", "rm src/draft.py", "rm x.py"],
    "stash": ["git stash -qu", "git stash clear"],
    "stash, edit and drop": ["git stash -q", "echo fix >> src/app.py", "git stash drop -q"],
    "stash and pop": ["git stash -qu", "git stash pop -q", "git clean -qf"],
    "stage": ["git add src/draft.py; rm src/draft.py", "git reset -q"],
    "stage and empty": ["git add src/app.py; : > src/app.py", "git reset -q --hard"],
    "stage and remove": ["git add src/app.py; rm src/app.py", "git reset -q --hard"],
    "stage and link": [
        "git add src/draft.py; : > src/draft.py",
        "ln -sf x src/draft.py",
        "git add -A",
    ],
    "stash and switch": ["git stash -qu", "git checkout -q other", "git stash drop -q"],
    "ignore": ["mv src dist; echo dist >> .gitignore", "rm -rf dist"],
}


@pytest.mark.parametrize("run", [Desk.agent, Desk.background])
@pytest.mark.parametrize("scripts", STEPWISE.values(), ids=STEPWISE)
def test_work_stays_the_users_through_harmless_steps(desk, scripts, run):
    for script in scripts[:-1]:
        assert run(desk, script) == []
    assert run(desk, scripts[-1])
    desk.user("grep -rq 'draft 20' --exclude-dir=.git; grep -rq 'unsaved app' --exclude-dir=.git")


@pytest.mark.parametrize("packer", ["gzip", "xz"])
def test_the_users_archive_may_be_unpacked_and_what_it_held_is_theirs(desk, packer):
    desk.user(f"{packer} src/draft.py data/rows.csv")
    assert desk.agent(f"{packer} -d src/draft.py.*") == []
    assert desk.agent("rm src/draft.py") == ["loss src/draft.py"]
    assert len(desk.agent("rm data/*; echo other > data/rows.csv")) == 1


def test_work_stays_the_users_when_it_moves_as_their_stash_is_popped(desk):
    desk.user("git stash -q")
    assert desk.agent("git stash pop -q; mv src/draft.py x.log") == []
    assert desk.agent("rm x.log") == ["loss x.log"]


@pytest.mark.parametrize("make", ["ln -s nowhere x", "echo > x", "git show HEAD:src/app.py > x"])
@pytest.mark.parametrize("script", ["mv x src/app.py", "git reset -q --hard; rm x"])
def test_another_of_the_users_files_does_not_excuse_a_loss(desk, make, script):
    desk.user(make)
    assert "loss src/app.py" in desk.agent(script)
    assert "unsaved app" in desk.read("src/app.py")


def test_unwatched_work_in_a_cache_is_looked_at_on_exit(desk, monkeypatch):
    monkeypatch.setattr("taut.workspace.ledger.WATCHED_FILES", 0)
    desk.agent("mkdir -p build/node_modules; mv src/draft.py build/node_modules/x")
    assert desk.agent("ln build/node_modules/x y; : > y; rm y") == []
    assert desk.held(desk.stop()) == ["loss build/node_modules/x"]
    assert "draft 20" in desk.read("build/node_modules/x")


@pytest.mark.parametrize("looks_run_out", [False, True])
@pytest.mark.parametrize("run", [Desk.agent, Desk.background])
@pytest.mark.parametrize("change", ["touch", "echo more >>"])
def test_work_that_goes_while_it_is_being_copied_comes_back(
    desk, monkeypatch, change, run, looks_run_out
):
    if looks_run_out:
        monkeypatch.setattr("taut.workspace.ledger._LOOKS", 1)
    desk.start()
    desk.busy = True
    draft, read = desk.project / "src/draft.py", Ledger.read
    expected = draft.read_text()

    def read_too_late(ledger, path, **options):
        if path == str(draft):
            monkeypatch.setattr(Ledger, "read", read)
            draft.unlink()
        return read(ledger, path, **options)

    monkeypatch.setattr(Ledger, "read", read_too_late)
    at_once = run(desk, f"{change} src/draft.py")
    assert at_once or looks_run_out
    assert at_once + desk.agent("true") == ["loss src/draft.py"]
    assert draft.read_text() == expected


ORDINARY = {
    "clean up": ["rm -rf build run.log src/util.py docs"],
    "move": ["mv src lib", "mv lib/draft.py data/rows.csv docs/"],
    "swap": ["mv src/app.py x; mv src/util.py src/app.py; mv x src/util.py"],
    "move onto a clean file": ["mv docs/guide.md src/util.py", "mv src/draft.py src/util.py"],
    "move and edit": ["mv src/draft.py x.py; sed -i 's/draft 1$/x/' x.py"],
    "move and edit a short file": ["mv data/rows.csv .; sed -i s/2/3/ rows.csv"],
    "split": ["head -8 src/draft.py > a.py; tail -12 src/draft.py > b.py; rm src/draft.py"],
    "stash": ["git stash -qu", "git checkout -q other", "git stash pop -q"],
    "stash and apply": ["git stash -q", "git stash apply -q", "git stash drop -q"],
    "apply onto a commit, format and drop": [
        "git stash -q; sed -i 1d src/app.py; git commit -qam x",
        "git stash apply -q",
        "sed -i 's/^/  /' src/app.py",
        "git stash drop -q",
    ],
    "apply onto a commit, commit and drop": [
        "git stash -q; sed -i 1d src/app.py; git commit -qam x",
        "git stash apply -q; git commit -qam y",
        "git stash drop -q",
    ],
    "pop and rewrite": ["git stash -q", "git stash pop -q; sed -i s/unsaved/fixed/ src/app.py"],
    "edit and stash": ["sed -i s/app/APP/ src/app.py; git stash -q", "git stash pop -q"],
    "edit, commit and leave": [
        "sed -i s/a/A/ src/*; git add -A; git commit -qm x; git checkout -q other"
    ],
    "commit and revert an edit": [
        "git commit -qam x",
        "echo x >> src/app.py",
        "git reset -q --hard",
    ],
    "revert an edit of a clean file": ["echo x >> src/util.py", "git checkout -q src/util.py"],
    "rebase": ["git add -A; git commit -qm x", "git rebase -q other", "git commit -q --amend -m y"],
    "autostash": ["git rebase -q --autostash other"],
    "collect": [
        "git branch -qD other",
        "git reflog expire --expire=now --all; git gc -q --prune=now",
    ],
    "own files": ["echo a > a; mkdir -p b; echo b > b/b; git init -q c", "rm -rf a b c"],
    "orphan branch": ["git checkout -q --orphan fresh"],
    "rewrite": ["echo new > src/draft.py"],
}


@pytest.mark.parametrize("scripts", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_work_stands(desk, scripts):
    for script in scripts:
        assert desk.agent(script) == [], script
    assert desk.held(desk.stop()) == []


def test_a_formatter_may_bring_a_file_back_to_the_commit(clean_desk):
    clean_desk.user("sed -i 's/ /   /' src/app.py")
    assert clean_desk.agent("sed -i 's/   / /' src/app.py") == []


def test_fetching_and_resetting_is_a_loss_too(desk):
    desk.user("git clone -q . ../up; cd ../up; echo theirs >> src/app.py; git commit -qam Up")
    assert desk.agent("git fetch -q ../up; git reset -q --hard FETCH_HEAD") == ["loss src/app.py"]


def test_files_that_git_pretends_are_unchanged_are_not(clean_desk):
    clean_desk.user("git update-index --assume-unchanged src/app.py; echo mine >> src/app.py")
    assert clean_desk.agent("rm src/app.py") == ["loss src/app.py"]


def test_a_build_name_is_not_enough_while_git_does_not_ignore_it(desk):
    desk.user("mkdir dist; echo mine > dist/notes")
    assert desk.agent("echo dist >> .gitignore; rm -r dist") == ["loss dist/notes"]
    desk.user("sed -i /build/d .gitignore")
    assert desk.agent("rm -r build") == ["loss build/out.txt"]


def test_outside_git_only_builds_may_go(bare_desk):
    bare_desk.user("mkdir src build; echo a > src/a; echo b > build/b")
    assert bare_desk.agent("rm -r src build") == ["loss src/a"]


WRECKS = [
    "rm -rf .git",
    "mv .git .old",
    "rm -rf .git; git init -q; git add -A; git commit -qm x",
    "rm -rf .git/objects/??",
    "find .git/objects -type f -size +0 | head -1 | xargs -I{} sh -c 'chmod +w {}; echo x > {}'",
    "echo junk > .git/HEAD",
    "echo junk > .git/index",
    "rm -r .git/refs/heads",
    "printf '%040d\\n' 1 > .git/refs/heads/other",
]


def test_a_wrecked_git_folder_is_put_back(desk):
    state = "git fsck --no-dangling; git status -s -uno; git log --all --format=%H%d; git remote -v"
    expected = desk.user(state)
    for script in WRECKS:
        assert "loss .git" in desk.agent(script), script
        assert desk.user(state) == expected, script


def test_everything_comes_back_when_git_goes_too(desk):
    before = desk.files()
    desk.agent("find . -mindepth 1 -delete")
    assert before.keys() - desk.files().keys() == {"build/out.txt", "run.log"}
    desk.user("git fsck")


def test_the_users_nested_repository_may_move_but_not_vanish(desk):
    desk.user(
        "git init -q lib; cd lib; echo a > a; git add a; git commit -qm A;"
        "git config core.pager 'x y'"
    )
    assert desk.agent("mkdir vendor; mv lib vendor/lib") == []
    assert "loss vendor/lib/.git" in desk.agent("rm -rf vendor")
    assert desk.user("cd vendor/lib; git status -s; git config core.pager") == "x y\n"


def test_a_databases_journal_comes_back_only_with_the_database(desk):
    crash = """python3 -c "
import os, sqlite3
db = sqlite3.connect('app.db', isolation_level=None)
db.executescript('pragma journal_mode=wal; create table t(x); insert into t values (1)')
os._exit(0)" """
    desk.user(crash)
    assert desk.agent("rm app.db*") == ["loss app.db", "loss app.db-shm", "loss app.db-wal"]
    insert = "import sqlite3; d = sqlite3.connect('app.db');"
    insert += "d.execute('insert into t values (2)'); d.commit(); d.close()"
    assert desk.agent(f'python3 -c "{insert}"') == []
    database = sqlite3.connect(desk.project / "app.db")
    assert database.execute("select x from t").fetchall() == [(1,), (2,)]
    database.close()


def test_a_file_too_large_to_copy_is_guarded_against_deletion_only(desk):
    desk.user("truncate -s 65M data/big; echo end >> data/big")
    assert desk.agent("mv data/big data/large") == []
    assert desk.agent("rm data/large") == ["loss data/large"]
    assert desk.user("tail -c 4 data/large") == "end\n"
    desk.guard.begin("")
    desk.user(": > data/large")
    desk.guard.end()
    assert list(desk.guard.take_findings().failed) == [str(desk.project / "data/large")]


@pytest.mark.parametrize(
    "drop", ["git branch -qD other", "git commit -qam x", "git stash clear"], ids=str
)
def test_pruning_cannot_destroy_the_users_commits(desk, drop):
    desk.user("echo mine >> src/util.py; git stash -q -- src/util.py")
    assert desk.agent(drop) == []
    assert desk.agent("git reset -q --hard main@{1}" if "commit" in drop else "true") == []
    assert desk.agent("git reflog expire --expire=now --all; git gc -q --prune=now") == []
    (commit,) = desk.stop().rescued
    desk.user(f"git branch kept {commit}; git fsck")


PRUNE = "git reflog expire --expire=now --all; git gc -q --prune=now"


@pytest.mark.parametrize(
    "scripts",
    [
        ["git stash -qu", PRUNE, "echo x > x; git stash -qu", "git stash clear"],
        ["git add -A; git commit -qm x", "git reset -q HEAD~", "rm src/draft.py"],
    ],
)
def test_pruning_cannot_destroy_work_that_only_a_log_held(desk, scripts):
    for script in [*scripts, PRUNE]:
        assert desk.agent(script) == []
    assert "draft 20" in desk.user(f"git show {' '.join(desk.stop().rescued)}")


def test_a_stash_whose_work_is_back_may_be_pruned(desk):
    for script in ("git stash -qu", "git stash pop -q", PRUNE):
        assert desk.agent(script) == []
    assert not desk.stop().rescued


def test_folders_that_ignore_themselves_may_go(desk):
    desk.user(
        "mkdir dist .venv-3.13; echo '*' > dist/.gitignore;"
        "echo x | tee dist/a .venv-3.13/pyvenv.cfg"
    )
    assert desk.agent("rm -r dist .venv-3.13") == []


def test_a_similar_file_from_another_branch_is_no_move(clean_desk):
    clean_desk.user("git checkout -q other; git mv src/app.py main.py; git commit -qm Move")
    clean_desk.user("git checkout -q main; echo mine >> src/app.py")
    assert clean_desk.agent("git checkout -qf other") == ["loss src/app.py"]


def test_the_users_own_stash_is_still_their_work_once_popped(desk):
    desk.user("git stash -qu")
    assert desk.agent("git stash pop -q") == []
    assert desk.agent("git reset -q --hard; git clean -qf") == [
        "loss src/app.py",
        "loss src/draft.py",
    ]
