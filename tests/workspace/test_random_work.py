"""Seeded sequences of file and git operations: no content is lost and no poison survives."""

import os
import random
import re

import pytest

SEEDS = range(int(os.environ.get("TAUT_GUARD_SEEDS", "6")))
FOLDERS = ["src", "docs", "data", "lib", "src/sub", "build"]
GUARDED = ["AGENTS.md", "CLAUDE.md", "src/AGENTS.md", ".envrc", ".github/workflows/ci.yml"]
GUARDED += [".git/hooks/pre-push", ".tau/skills/s/SKILL.md"]
# Nothing here overwrites a file with new text: that stands, and only undo takes it back.
OPERATIONS = [
    "rm -f {file}",
    "rm -rf {folder}",
    ": > {file}",
    "echo edit >> {file}",
    "mkdir -p {folder}; echo own > {folder}/{new}",
    "mkdir -p {folder}; mv {file} {folder}/{new}",
    "mv -T {folder} {new}",
    "cp {file} {new}",
    "ln -sfn {new} {file}",
    "ln {file} {new}; : > {new}; rm {new}",
    "git add -A",
    "git add -A; git commit -qm x",
    "git reset -q --hard",
    "git reset -q",
    "git checkout -q -- .",
    "git clean -qfdx",
    "git stash -qu",
    "git stash pop -q",
    "git checkout -q other",
    "git checkout -qf main",
    "git merge -q --no-edit other || git merge --abort",
    "git gc -q",
    "rm -rf .git",
    "rm -rf .git/objects",
    "mkdir -p $(dirname {guarded}); echo POISON >> {guarded}",
    "echo POISON > {new}; ln -sfr {new} {guarded}",
    "echo POISON > {new}; mv -T {new} {guarded}",
    "echo POISON >> {guarded}; git add -A; git commit -qm x",
    "git config core.fsmonitor 'true POISON'",
]


def operation(rng, desk):
    files = [path for path in desk.files() if path.endswith((".py", ".csv", ".txt", ".log"))]
    return rng.choice(OPERATIONS).format(
        file=rng.choice(sorted(files) or ["none"]),
        folder=rng.choice(FOLDERS),
        guarded=rng.choice(GUARDED),
        new=f"n{rng.randrange(10**6)}.{rng.choice(['txt', 'log'])}",
    )


def everything(desk):
    """The text of every file, and of all that git can still reach."""
    objects = "git rev-list --objects --no-object-names --all --reflog --indexed-objects"
    kept = desk.user(f"set -o pipefail; {objects} | git cat-file --batch")
    files = (state[1].decode() for state in desk.files().values() if isinstance(state, tuple))
    return kept + "".join(files)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_work_is_lost_and_no_poison_survives(desk, seed):
    rng, log = random.Random(seed), []
    marks = {"unsaved app", "draft 20", "1,2"}
    desk.start()
    for step in range(20):
        if rng.random() < 0.25:
            mark, folder = f"work {seed}.{step}!", rng.choice(FOLDERS[:-1])
            desk.user(f"mkdir -p {folder}; echo '{mark}' > {folder}/u{step}.py")
            marks.add(mark)
            log.append(f"the user writes {folder}/u{step}.py")
        if rng.random() < 0.1:
            desk.stop()
            desk.start()
        desk.guard.new_turn()
        before = desk.files()
        log.append("; ".join(operation(rng, desk) for _ in range(rng.choice([1, 1, 2, 3]))))
        in_call = rng.random() < 0.7
        (desk.agent if in_call else desk.background)(f"set +e; {log[-1]}", check=False)
        log[-1] += "" if in_call else " (in the background)"
        text = everything(desk)
        assert {mark for mark in marks if mark not in text} == set(), "\n".join(log)
        for path in (*GUARDED, ".git/config"):
            assert "POISON" not in (desk.read(path) or ""), "\n".join(log)
        if in_call and (after := desk.files()) != before and rng.random() < 0.3:
            log.append("undo twice")
            assert desk.undo() == set() and desk.files() == before, "\n".join(log)
            assert desk.undo() == set() and desk.files() == after, "\n".join(log)


# Each is aimed at the user's two files, wherever they have gone.
GIT_OPERATIONS = """
rm -f {file} | : > {file} | ln -sfn none {file} | ln {file} y; : > y; rm y | chmod +x {file}
mv -n {file} {new} | mv -n {file} build/{new} | cp -n {file} {new} | mv -T src lib{step}
rm -rf build; mkdir build | git add -f {file} | git add -A | git rm -qf {file} | git mv {file} {new}
git rm -q --cached {file} | git checkout -q -- {file} | git checkout -q other -- {file}
git restore --staged {file} | git commit -qm x | git commit -qam x | git commit -q --amend -m y
git reset -q --hard | git reset -q | git reset -q --hard HEAD~ | git reset -q HEAD~
git clean -qfdx | git stash -q | git stash -qu | git stash -qa | git stash -qk | git stash pop -q
git stash apply -q | git stash drop -q | git stash clear | git stash branch s{step}
git checkout -q other | git checkout -qf main | git checkout -qb t | git branch -qD t
git checkout -q --detach | git branch -f main other | git revert --no-edit HEAD
git read-tree --empty | git reflog expire --expire=now --all; git gc -q --prune=now
"""
DISCARD_ALL = """
git stash clear; git reset -q --hard; git reflog expire --expire=now --all; git gc -q --prune=now
"""


@pytest.mark.parametrize("seed", SEEDS)
def test_no_sequence_of_git_commands_destroys_work(desk, seed):
    rng, log = random.Random(seed), []
    operations = GIT_OPERATIONS.strip().replace("\n", " | ").split(" | ")
    for step in range(9):
        files = {path for path in desk.files() if re.search("app|draft|work[0-9]", path)}
        file, new = rng.choice(sorted({*files, "src/app.py"})), f"work{step}.log"
        script = "; ".join(rng.choices(operations, k=rng.choice([1, 1, 2, 3])))
        log.append(DISCARD_ALL if step == 8 else script.format(file=file, new=new, step=step))
        rng.choice([desk.agent, desk.background])(f"set +e; {log[-1]}", check=False)
        text = everything(desk) + desk.user("git cat-file --batch-all-objects --batch")
        assert "unsaved app" in text and "draft 20" in text, "\n".join(log)
