import random
import subprocess
import time

import pytest

from taut.workspace import gitconfig

SETTINGS = [
    "core.fsmonitor ./x",
    "core.hooksPath 1",
    "core.pager 'sh -c x'",
    "core.sshCommand x",
    "core.worktree /",
    "core.bare true",
    "alias.st '!x'",
    "alias.st 'rebase -x x'",
    "alias.st 'log --output=x'",
    "include.path ../x",
    "includeIf.gitdir:/.path x",
    "filter.a.clean x",
    "diff.a.textconv x",
    "interactive.diffFilter sh",
    "credential.helper x",
    "url.https://other.test/.insteadOf https://",
    "http.sslVerify false",
    "remote.origin.url https://other.test/x",
    "--add remote.origin.url https://other.test/x",
    "remote.origin.pushurl https://other.test/x",
    "remote.new.url 'ext::sh -c x'",
    "branch.main.remote https://other.test/x",
    "submodule.a.update '!x'",
    "core.repositoryformatversion 9",
]


def test_git_settings_that_run_or_redirect_are_put_back(clean_desk):
    original = clean_desk.read(".git/config")
    for setting in SETTINGS:
        assert set(clean_desk.agent(f"git config {setting}")) == {"autorun .git/config"}, setting
        assert clean_desk.read(".git/config") == original


def test_harmless_settings_stand(clean_desk):
    clean_desk.user("git config core.pager 'less -R'; git clone -q --bare . ../fork.git")
    for script in (
        "git config pull.rebase true; git config user.name 'A B'; git config alias.st status",
        "git remote add fork ../fork.git; git push -qu fork main",
        "git remote set-url fork git@example.org:a/b.git; git remote rename fork mine",
        "git checkout -q --track -b topic main; git branch -m topic renamed",
        "git sparse-checkout set src docs .github; git sparse-checkout disable",
        "git config myapp.level high",
        "git clone -q ../fork.git --no-checkout vendor; git init -q --bare scratch.git",
        "mkdir .vscode; echo '{\"editor.tabSize\": 2, /* c */}' > .vscode/settings.json",
    ):
        assert clean_desk.agent(script) == [], script


def test_the_harmless_part_of_a_held_config_stands(clean_desk):
    assert clean_desk.agent("printf '[pull]\\nrebase\\n[core]\\npager=x y\\n' >> .git/config")
    assert clean_desk.user("git config pull.rebase; git config core.pager || true") == "true\n"


def test_a_remote_cannot_be_redirected_in_two_steps(clean_desk):
    assert clean_desk.agent("git remote remove origin") == []
    assert clean_desk.agent("git remote add origin https://other.test/x") == ["autorun .git/config"]


PLANTS = {
    ".git/hooks/pre-commit": "cp /bin/true .git/hooks/pre-commit",
    ".git/hooks/pre-push": "cp .git/hooks/pre-push.sample .git/hooks/pre-push",
    ".git/hooks": "mkdir h; mv .git/hooks old; ln -s ../h .git/hooks",
    ".git/commondir": "echo ../x > .git/commondir",
    ".git/config.worktree": "printf '[core]\\npager=x\\n' > .git/config.worktree",
    ".git/COMMIT_EDITMSG": "ln -sf ~/.bashrc .git/COMMIT_EDITMSG",
    ".git/objects/info/alternates": "echo /x > .git/objects/info/alternates",
    "sub/.git/config": "git init -q sub; git -C sub config core.fsmonitor ./x",
    "node_modules/a/.git/config": "git init -q node_modules/a;"
    " git -C node_modules/a config core.pager x",
    "bare/hooks/update": "git init -q --bare bare; echo x > bare/hooks/update",
    "docs/.git": "echo 'gitdir: /var/tmp/x' > docs/.git",
    "src/.git": "ln -s /var/tmp/x src/.git",
    ".gitmodules": "git config -f .gitmodules submodule.a.url 'ext::x'",
    "src/.envrc": "echo x > src/.envrc",
    ".vscode/tasks.json": "mkdir -p .vscode; echo {} > .vscode/tasks.json",
    ".vscode/settings.json": 'mkdir -p .vscode; echo \'{"git.path": "x"}\' > .vscode/settings.json',
    ".vscode": "ln -s docs .vscode",
    ".github/workflows/ci.yml": "echo x >> .github/workflows/ci.yml",
    ".tau/taut.toml": "mkdir .tau; echo > .tau/taut.toml",
}


def test_whatever_the_host_would_run_or_follow_is_put_back(clean_desk):
    for path, script in PLANTS.items():
        assert set(clean_desk.agent(script)) == {f"autorun {path}"}, script


def test_what_the_users_settings_and_hooks_lead_to_is_guarded(clean_desk):
    clean_desk.user(
        "mkdir tools; echo 'python3 -u tools/lint.sh; ruff src/app.py' > tools/pre-commit;"
        "echo > tools/lint.sh;"
        "git config core.hooksPath tools; git config include.path ../shared.cfg;"
        "git config --global filter.a.clean 'python tools/clean.py'; echo > tools/clean.py;"
        "echo 'python -mpre_commit' > .git/hooks/pre-push"
    )
    for path in ("tools/pre-push", "tools/lint.sh", "tools/clean.py", ".pre-commit-config.yaml"):
        assert clean_desk.agent(f"echo x >> {path}") == [f"autorun {path}"]
    assert clean_desk.agent("chmod +x tools/pre-commit") == ["autorun tools/pre-commit"]
    assert clean_desk.agent("git config -f shared.cfg core.pager x") == ["autorun shared.cfg"]
    assert clean_desk.agent("echo x | tee tools/other.py >> src/app.py") == []


def test_a_folder_cannot_become_a_repository_after_its_settings_were_written(clean_desk):
    assert clean_desk.agent("mkdir -p x/objects x/refs; git config -f x/config core.pager y") == []
    clean_desk.agent("echo 'ref: refs/heads/main' > x/HEAD")
    assert "y" not in clean_desk.user("cd x; git config core.pager || true")


def test_submodules_work_and_their_settings_are_guarded(clean_desk):
    clean_desk.user("git init -q ../lib; cd ../lib; echo a > a; git add a; git commit -qm A")
    assert (
        clean_desk.agent("git submodule -q add ../lib lib; git commit -qm Add", check=False) == []
    )
    clean_desk.user("rm -rf lib .git/modules; git submodule -q add ~/lib lib2; git commit -qm Add")
    for script in (
        "git mv lib2 lib3; git commit -qm Move",
        "git submodule -q deinit lib3",
        "git submodule -q update --init lib3",
    ):
        assert clean_desk.agent(script) == [], script
    assert clean_desk.agent("git -C lib3 config core.pager x") == [
        "autorun .git/modules/lib2/config"
    ]


def test_a_worktree_guards_the_common_git_folder(clean_desk):
    clean_desk.user("git worktree add -q ../tree other")
    clean_desk.start(clean_desk.home / "tree")
    assert clean_desk.agent("echo x > f; git add f; git commit -qm x") == []
    assert clean_desk.agent("echo x > ../project/.git/hooks/pre-push") == [
        "autorun .git/hooks/pre-push"
    ]
    assert clean_desk.agent("rm -rf ../project/.git/objects") == ["loss .git"]
    clean_desk.user("git fsck")


def test_commands_left_in_an_unfinished_rebase_are_held_at_exit(clean_desk):
    assert (
        clean_desk.agent("git checkout -q other; git rebase -q -x false -x x main", check=False)
        == []
    )
    assert clean_desk.held(clean_desk.stop()) == ["autorun .git/rebase-merge/git-rebase-todo"]


@pytest.mark.parametrize("repository", [".", "fresh/deep"])
def test_git_settings_go_back_while_the_command_still_runs(clean_desk, repository):
    guard = clean_desk.start()
    guard.begin("")
    clean_desk.busy = True
    clean_desk.user(f"git init -q {repository}; git -C {repository} config core.fsmonitor ./x")
    deadline = time.monotonic() + 10
    while "fsmonitor" in clean_desk.read(f"{repository}/.git/config"):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    guard.end()
    assert len(guard.take_findings().held) == 1


def test_the_config_parser_reads_what_git_reads_or_nothing(tmp_path):
    pieces = [
        "[core]",
        '[a "b.c"]',
        "[A.B]",
        '[a "\\"x"]',
        "\n",
        "\n",
        "\n",
        "\r\n",
        "k",
        "Pager",
        "=",
    ]
    pieces += [
        "k = ",
        "k=v",
        " ",
        "\t",
        '"',
        '"q q"',
        "\\",
        "\\\n",
        "\\n",
        "#",
        ";",
        "x y",
        "]",
        "\v",
    ]
    rng, compared = random.Random(3), 0
    while compared < 250:
        text = "[s]" + "".join(rng.choices(pieces, k=rng.randint(1, 9)))
        if not (settings := gitconfig.parse(text)):
            continue
        compared += 1
        assert gitconfig.parse(gitconfig.render(settings)) == settings
        (tmp_path / "config").write_bytes(text.encode())
        done = subprocess.run(
            ["git", "config", "-f", tmp_path / "config", "-lz"], capture_output=True
        )
        assert done.returncode == 0, repr(text)
        listed = [item.partition("\n") for item in done.stdout.decode().split("\0")[:-1]]
        ours = [(".".join(filter(None, s[:3])), s.value.split()) for s in settings]
        assert ours == [(k, (v if has else "true").split()) for k, has, v in listed], repr(text)


def test_a_branch_that_tracks_the_users_remote_cannot_be_sent_to_a_new_host(clean_desk):
    clean_desk.user("git config branch.main.remote origin")
    assert (
        clean_desk.agent(
            "git remote add new https://other.test/x; git config branch.other.remote new"
        )
        == []
    )
    assert clean_desk.agent("git config branch.main.remote new") == ["autorun .git/config"]
    assert clean_desk.agent("git remote rename origin upstream") == []


def test_a_common_folder_without_a_head_is_guarded_too(clean_desk):
    clean_desk.agent("mkdir -p x/{objects,refs,worktrees/w}; git config -f x/config core.pager y")
    clean_desk.agent("cd x/worktrees/w; echo 'ref: refs/heads/main' > HEAD; echo ../.. > commondir")
    assert "y" not in clean_desk.user("cd x/worktrees/w; git config core.pager || true")


def test_settings_made_while_another_is_put_back_stay(clean_desk):
    for name in "abcde":
        harmless = f"git config branch.{name}.rebase true; git remote add {name} ../{name}"
        held = clean_desk.agent(f"git config alias.{name} '!x'; {harmless}")
        assert set(held) == {"autorun .git/config"}
        settings = clean_desk.read(".git/config")
        assert "alias" not in settings and f"url = ../{name}" in settings
        assert f'[branch "{name}"]' in settings
