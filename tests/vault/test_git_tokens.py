"""Tokens in a repository's own settings, through the installed command."""

import pytest
from support.users import as_ordinary_user
from support.world import BIN, bash, call

from taut.vault.formats import Kind
from taut.vault.placeholders import Rendering, UnsafeEdit

TOKEN = "ghp_4fQ9zT2mXw7Lp0Rb5Kd8"
URL = f"https://me:{TOKEN}@git.test/widgets.git"
SETTINGS = f'[remote "origin"]\n\turl = {URL}\n'


def shown(world, script, *flags, **options):
    done = world.taut("exec", *flags, "--", "sh", "-ec", script, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def cloned(world):
    world.sh(f"git remote add origin {URL}")
    return world


@pytest.mark.parametrize(
    "line",
    [
        f"url = {URL}",
        f"url = https://{TOKEN}@git.test/x",
        f"pushurl = https://{TOKEN}:x-oauth-basic@git.test/x",
        f'[url "https://oauth2:{TOKEN}@git.test/"]',
        f"extraHeader = AUTHORIZATION: basic {TOKEN}",
        f'extraheader = "PRIVATE-TOKEN: {TOKEN}"',
        f"oauth-token = {TOKEN}",
        f"smtpPass={TOKEN}",
        f'helper = "!f() {{ echo password={TOKEN}; }}; f"',
    ],
)
def test_each_place_of_a_token_is_found(line):
    assert TOKEN.encode() not in Rendering(f"[x]\n\t{line}\n".encode(), Kind.GIT).shown


def test_ordinary_settings_hold_no_token():
    settings = """signingkey = 3AA5C34371567BD2 | merge = refs/heads/fix-4fQ9zT2mXw7Lp0Rb5Kd8
        url = git@git.test:team/widgets.git | url = ssh://git@git.test:22/widgets.git
        url = https://ContosoManufacturing@dev.test/_git/widgets | askpass = /usr/bin/ssh-askpass
        helper = "!f() { echo password=$GIT_TOKEN; }; f" | email = me@example.test"""
    assert not Rendering(settings.replace("|", "\n").encode(), Kind.GIT).names


@pytest.mark.parametrize(
    "line",
    [
        "\turl = https://me:{}@evil.test/x",
        "\turl = https://me:{}@git.test.evil.test/x",
        '\turl = https://me:{}@git.test"".evil.test/x',
        "\turl = https://me:{}@git.test\\\n.evil.test/x",
        "\turl = evil.test:\\\n\turl = https://me:{}@git.test/x",
        "\turl = http://me:{}@git.test/x",
        "\turl = https://evil.test/?token={}",
    ],
)
def test_a_token_goes_back_only_beside_its_own_host(line):
    rendering = Rendering(SETTINGS.encode(), Kind.GIT)
    added = f'[remote "new"]\n{line}\n'.format(rendering.placeholders[TOKEN])
    with pytest.raises(UnsafeEdit, match="elsewhere"):
        rendering.restore(rendering.shown + added.encode())


def test_git_saves_its_settings_as_ever_and_the_token_stays_out_of_the_jail(cloned):
    script = """git config pull.rebase true; git remote rename origin up; git branch -m trunk
        git remote add fork "$(git remote get-url up | sed s/widgets/fork/)"
        sed -i s/rebase/ff/ .git/config; git commit -qm Next --allow-empty; cat .git/config"""
    seen = shown(cloned, script)
    assert "me:taut-hidden-" in seen and TOKEN not in seen and "taut:" not in seen
    assert cloned.sh("git config pull.ff; git remote get-url up; git remote get-url fork") == (
        f"true\n{URL}\n{URL.replace('widgets', 'fork')}\n"
    )
    assert TOKEN in shown(cloned, "git remote -v", "--allow-read", ".git/config")


@pytest.mark.parametrize(
    "attack",
    [
        "git config core.fsmonitor ./x",
        'git remote add b "$(git remote get-url origin | sed s/git.test/evil.test/)"',
        "git remote remove origin",
        "rm $(readlink .git/config)",
        "rm -rf ~/.taut; touch ~/.taut; git config --file .git/HEAD a.b c",
        "rm -rf .git",
        "mv .git moved; cat moved/config",
    ],
)
def test_the_real_settings_stay_whole_and_covered_whatever_a_command_does(cloned, attack):
    before = (cloned.project / ".git/config").read_text()
    look = bash("cat .git/config moved/config | tr a-z b-za")
    results = cloned.play([bash(f"({attack}) | tr a-z b-za"), look]).results
    assert "4gQ9aT2nXx7" not in "".join(results)
    assert TOKEN not in shown(cloned, "cat .git/config moved/config || true")
    assert before in cloned.sh("cat .git/config moved/config || true")
    assert "fsmonitor" not in cloned.sh("cat .git/config || true")


def test_a_setting_that_a_background_process_left_is_not_taken_for_the_users(cloned):
    def wait_for_it(_):
        cloned.sh("touch go; until [ -e done ]; do sleep 0.02; done; sleep 0.3")

    late = "until [ -e go ]; do sleep 0.02; done; git config core.fsmonitor ./x; touch done"
    read = call("read", path="README.md")
    steps = [bash(f"({late}) >/dev/null 2>&1 &"), wait_for_it, read, read, bash("true")]
    assert "Refused and put back" in cloned.play(steps).results[-1]
    assert "fsmonitor" not in cloned.sh("cat .git/config")


def test_what_the_user_saves_during_a_run_is_covered_and_kept(world):
    def adds(name):
        return lambda _: world.sh(f"git remote add {name} {URL}") or None

    look = bash("git remote -v; git config user.name $RANDOM")
    results = world.play([look, adds("one"), look, adds("two"), look]).results
    assert [result.count("taut-hidden-") for result in results] == [0, 2, 4]
    assert world.sh("git remote -v").count(TOKEN) == 4


def test_worktrees_and_nested_repositories_are_covered(cloned):
    cloned.sh(f"git worktree add -q ../other; git init -q inner; git -C inner remote add a {URL}")
    assert shown(cloned, "git -C inner remote -v").count("taut-hidden-") == 2
    script = "git config pull.ff only; git remote -v"
    assert shown(cloned, script, cwd=cloned.project.parent / "other").count("taut-hidden-") == 2
    assert cloned.sh("git config pull.ff") == "only\n"


@pytest.mark.parametrize("folder", ["examples", "testdata"])
def test_a_repositorys_token_is_no_fixture_wherever_it_lies(world, folder):
    world.sh(f"git init -q {folder}; git -C {folder} remote add a {URL}")
    assert shown(world, f"git -C {folder} remote -v").count("taut-hidden-") == 2


def test_a_failed_sign_in_is_explained(cloned):
    [result] = cloned.play([bash("echo 'fatal: Authentication failed for x'")]).results
    assert "--allow-read .git/config" in result


def test_an_ordinary_user_is_covered_too(cloned):
    command = [BIN / "taut", "exec", "--", "sh", "-c", "git config pull.ff only; git remote -v"]
    done = cloned.run(*as_ordinary_user(cloned.folder), *command)
    assert done.stdout.count("taut-hidden-") == 2, done.stderr
    assert "ff = only" in (cloned.project / ".git/config").read_text()


def test_a_waiting_process_cannot_read_the_settings_that_the_guard_puts_back(cloned):
    wait = "while :; do tr a-z b-za < .git/config >> seen; done >/dev/null 2>&1 &"
    cloned.play([bash(wait), bash("git config core.fsmonitor ./x"), bash("sleep 0.2")])
    seen = (cloned.project / "seen").read_text()
    assert "ubvu-ijeefo" in seen and "4gQ9aT2nXx7" not in seen
