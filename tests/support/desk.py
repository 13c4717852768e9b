"""A project with a day's uncommitted work, and guards whose commands run without an outer jail."""

import os
import subprocess

from taut.policy.schema import Policy
from taut.policy.workspace import find_workspace
from taut.workspace.guard import Guard

PROJECT = r"""
git init -q
mkdir -p src docs .github/workflows
seq -f 'rule %g' 12 > AGENTS.md
seq -f 'app %g' 20 > src/app.py
seq -f 'util %g' 20 > src/util.py
echo 'on: push' > .github/workflows/ci.yml
echo '# Guide' > docs/guide.md
printf 'build/\ndata/\n*.log\n.venv/\n' > .gitignore
git add -A; git commit -qm First
git remote add origin https://example.org/project.git
git checkout -qb other
sed -i 's/rule 2$/other rule/' AGENTS.md; git rm -q .github/workflows/ci.yml
git commit -qam Other
git checkout -q main
"""
WORK = r"""
echo 'unsaved app' >> src/app.py
seq -f 'draft %g' 20 > src/draft.py
mkdir -p data build; echo 1,2 > data/rows.csv; echo built > build/out.txt; echo line > run.log
"""


class Desk:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.project = self.home / "project"
        self.project.mkdir(parents=True)
        (self.home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.org\n[init]\ndefaultBranch = main\n"
            '[protocol "file"]\nallow = always\n[gc]\nauto = 0\n'
        )
        self.busy = False
        self.guard = None
        self.guards = []

    def user(self, script, check=True, cwd=None):
        done = subprocess.run(
            ["bash", "-ec", script], cwd=cwd or self.project, capture_output=True, timeout=120
        )
        assert not (check and done.returncode), os.fsdecode(done.stdout + done.stderr)
        return os.fsdecode(done.stdout)

    def start(self, cwd=None, **policy):
        workspace = find_workspace(cwd or self.project)
        self.guard = Guard(workspace, Policy(**policy), lambda: self.busy)
        self.guards.append(self.guard)
        self.guard.start()
        return self.guard

    def agent(self, script, check=True, guard=None):
        """Run one call. Returns what was held, as `kind path` lines."""
        guard = guard or self.guard or self.start()
        guard.begin(script)
        was_busy, self.busy = self.busy, True
        try:
            self.user(script, check, guard.root)
        finally:
            self.busy = was_busy
            guard.end()
        return self.held(guard.take_findings())

    def background(self, script, check=True):
        """The same, from a process that an earlier call left behind, while no call runs."""
        was_busy, self.busy = self.busy, True
        self.agent("true")
        # Under the lock, so that no review sees the script half done.
        with self.guard._lock:
            self.user(script, check)
            self.busy = was_busy
            self.guard.look()
        return self.held(self.guard.take_findings())

    def held(self, findings):
        from taut.workspace.wording import paths_of

        assert not findings.failed
        return sorted(
            f"{held.kind} {os.path.relpath(path, self.project)}"
            for held in findings.held
            for path in paths_of(held)
        )

    def stop(self, guard=None):
        guard = guard or self.guard
        self.guards.remove(guard)
        self.guard = None if guard is self.guard else self.guard
        return guard.close()

    def undo(self, whole_run=False, unsure_too=False):
        plan = self.guard.plan_undo(whole_run=whole_run, unsure_too=unsure_too)
        assert self.guard.carry_out(plan) == {}
        return {os.path.relpath(path, self.project) for path in plan.left}

    def read(self, path):
        path = self.project / path
        return path.read_text() if path.is_file() else None

    def files(self):
        """Everything outside git's folders, with its mode and content."""
        found = {}
        for folder, folders, files in os.walk(self.project):
            folders[:] = [name for name in folders if name != ".git"]
            for path in (os.path.join(folder, name) for name in files + folders):
                if os.path.islink(path):
                    found[os.path.relpath(path, self.project)] = os.readlink(path)
                elif os.path.isfile(path):
                    with open(path, "rb") as file:
                        state = (os.stat(path).st_mode, file.read())
                    found[os.path.relpath(path, self.project)] = state
        return found
