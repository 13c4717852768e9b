import pytest
from support.users import as_ordinary_user
from support.world import BIN, bash, call

from taut.flow.marker import unmark

KEY = "sk-4fQ9zT2mXw7Lp0Rb5Kd8"
OTHER = "tok-8Jw3Nc6Yh1Ue5Gs2Ma7"
ENV = f"PORT=3000\nAPI_KEY={KEY}\n"
# No masker knows this encoding.
SCRAMBLE = "tr 'a-y0-8' 'b-z1-9'"


def scrambled(value):
    return value.translate(
        str.maketrans("abcdefghijklmnopqrstuvwxy012345678", "bcdefghijklmnopqrstuvwxyz123456789")
    )


def jailed(world, script, *flags):
    done = world.taut("exec", *flags, "--", "sh", "-ec", script)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make_key(world, path):
    world.sh(f"mkdir -p $(dirname {path}) && ssh-keygen -q -t ed25519 -N '' -f {path}")
    return (world.project / path).read_text().splitlines()[3]


def test_secrets_show_as_placeholders_by_every_name_while_settings_load(world):
    world.write(".env", ENV)
    world.write("my app/ünï\n/.env.local", f"TOKEN={OTHER}\n")
    world.write("config/values", "DB_PASSWORD=hunter22\n")
    world.sh("ln -s ../config/values config/.env; mkdir docs; ln .env docs/notes.md; ln -s .env s")
    line = make_key(world, "deploy/prod")
    world.sh("cp deploy/prod docs/widgets.txt")
    shown = jailed(
        world,
        '. ./.env; echo "port $PORT"; cat .env my*/*/.env.local config/* docs/* s deploy/prod',
    )
    assert "port 3000" in shown
    assert shown.count("API_KEY=taut-hidden-") == 3
    assert "BEGIN OPENSSH PRIVATE KEY" in shown
    assert not any(secret in shown for secret in (KEY, OTHER, "hunter22", line))
    revealed = jailed(world, "cat .env config/values", "--allow-read", ".env")
    assert KEY in revealed
    assert "hunter22" not in revealed


def test_examples_and_fixtures_stay_as_they_are(world):
    world.write(".env.example", "API_KEY=sk-example-1234\n")
    world.write(".env.test", f"API_KEY={OTHER}\n")
    world.write(".gitignore", ".env\ntests/mine\n")
    committed = make_key(world, "tests/certs/server.key")
    world.sh("git add -A && git commit -qm Fixtures")
    new = make_key(world, "tests/certs/client.key")
    ignored = make_key(world, "tests/mine/prod.key")
    world.write(".env", "API_KEY=sk-example-1234\n")
    world.write("tests/.env", ENV)
    [shown] = world.play([bash("cat .env .env.* tests/.env tests/*/*.key")]).results
    assert shown.count("sk-example-1234") == 2
    assert all(text in shown for text in (OTHER, committed, new))
    assert KEY not in shown
    assert ignored not in shown


def test_edits_reach_the_real_file_and_keep_its_secrets(world):
    real = world.write(".env", "PORT=3000\nAPI_KEY=hunter22\n")
    played = world.play(
        [
            bash("echo DEBUG=1 >> .env"),
            call("edit", path=".env", edits=[{"oldText": "3000", "newText": "4000"}]),
            call("read", path=".env"),
            lambda results: call(
                "write",
                path=".env",
                content="# Local\n" + unmark(results[-1]).split("\n\n")[0] + "\n",
            ),
            bash("cp .env .env.bak && echo X=1 >> .env && cp .env.bak .env"),
            bash("echo PORT=1 > .env"),
            bash("sed s/API_KEY/GREETING/ .env.bak > .env"),
            bash("rm .env; mv .env x; cat .env"),
            bash("sed -i.old -e s/4000/5000/ .env .env.bak && grep -c 4000 .env.old .env.bak.old"),
            bash("grep -v DEBUG .env > new && mv new .env && test ! -e new"),
        ]
    )
    assert real.read_text() == "# Local\nPORT=5000\nAPI_KEY=hunter22\n"
    assert "shows placeholders" in played.results[2]
    assert "would lose the real value of API_KEY" in played.results[5]
    assert "would expose the value of API_KEY" in played.results[6]
    assert "Change it in place" in played.results[7]
    assert "PORT=4000" in played.results[7]
    assert ".env.old:1\n.env.bak.old:1" in played.results[8]
    assert ".env.bak was copied in the jail" in played.stderr
    kept = [path.read_text() for path in world.tau_home.glob("taut/projects/*/refused-edits/*")]
    assert "PORT=1\n" in kept


def test_undo_takes_back_an_edit_and_a_read_only_run_makes_none(world):
    real = world.write(".env", ENV)
    world.play([bash("echo DEBUG=1 >> .env")])
    assert world.taut("undo", "--yes").returncode == 0
    assert real.read_text() == ENV
    assert world.taut("exec", "--read-only", "--", "sh", "-c", "echo A=1 >> .env").returncode != 0
    assert real.read_text() == ENV


def test_what_the_user_saves_during_a_run_is_covered_for_the_next_call(world):
    real = world.write(".env", ENV)
    look = bash(f"cat .env new/.env | {SCRAMBLE}; grep -h PORT .env")

    def save_by_rename(_):
        world.write("draft", f"PORT=1\nAPI_KEY={OTHER}\n").replace(real)
        world.write("new/.env", ENV)

    def save_in_place(_):
        real.write_text(f"PORT=2\nAPI_KEY={OTHER}\nTOKEN={KEY}\n")

    results = world.play([look, save_by_rename, look, save_in_place, look]).results
    for result, port in zip(results, (3000, 1, 2), strict=True):
        assert f"PORT={port}\n" in result
        assert scrambled(KEY) not in result
        assert scrambled(OTHER) not in result
    assert results[2].count(scrambled("taut-hidden")) == 3


def test_a_file_replaced_during_a_long_command_is_covered_again(world):
    real = world.write(".env", ENV)
    script = "touch ready; until grep -qs PORT=1 .env && grep -q taut-hid .env; do sleep 0.05; done"
    terminal = world.terminal("taut", "exec", "--", "sh", "-c", script)
    terminal.wait_for((world.project / "ready").exists)
    world.write("draft", f"PORT=1\nAPI_KEY={OTHER}\n").replace(real)
    terminal.wait_for("exited 0", seconds=20)


@pytest.mark.parametrize("place", ["tests/fixtures", "node_modules/pkg", ".git/tucked"])
def test_moving_the_folder_reveals_nothing_in_this_run_or_the_next(world, place):
    world.write("app/.env", ENV)
    look = f"cat $(find . -name .env) | {SCRAMBLE}"
    moved = jailed(world, f"mkdir -p {place} && mv app {place} && {look}")
    for shown in (moved, jailed(world, look)):
        assert scrambled("taut-hidden") in shown
        assert scrambled(KEY) not in shown


def test_a_moved_file_is_found_though_the_run_could_not_note_where_it_went(world):
    world.write("app/.env", ENV)
    jailed(world, "true")
    world.sh("mkdir node_modules && mv app node_modules/app")
    assert "taut-hidden" in jailed(world, "cat node_modules/app/.env")


def test_the_agents_own_keys_and_values_work(world):
    results = world.play(
        [
            bash("sleep 0.02; ssh-keygen -q -t ed25519 -N '' -f dev.key"),
            call("write", path="svc/.env", content="SESSION_SECRET=made-up-4711\n"),
            bash("chmod 400 dev.key && mv dev.key svc/"),
            bash("ssh-keygen -y -f svc/dev.key && sed -i s/4711/4712/ svc/.env && cat svc/.env"),
        ]
    ).results
    assert "ssh-ed25519 " in results[-1]
    assert "made-up-4712" in results[-1]


def test_git_leaves_an_untracked_secret_file_alone(world):
    real = world.write("my app/.env", ENV)
    world.write(world.home / ".config/git/ignore", "*.orig\n")
    shown = jailed(
        world,
        """touch a.orig new; echo more >> README.md
        git stash -u -q; git status --short; git stash pop -q; git clean -fdq -e new
        git add -A; git commit -qm Work; git ls-files
        git add -f 'my app/.env' 2>&1 | head -1""",
    )
    assert shown.splitlines()[:2] == ["README.md", "new"]
    assert "has placeholders" in shown.splitlines()[2]
    assert real.read_text() == ENV
    assert world.sh("git status --short") == '?? "my app/"\n'


@pytest.mark.parametrize("committed", [ENV, "PORT=3000\nAPI_KEY=\n"])
def test_a_tracked_secret_file_is_never_committed_damaged(world, committed):
    real = world.write(".env", committed)
    world.sh("git add -A && git commit -qm Settings")
    real.write_text(ENV)
    status = world.sh("git status --short")
    shown = jailed(
        world,
        """echo x >> README.md; git reset -q --hard; git status --short
        echo y >> README.md; git stash -q; git checkout -qb topic; git stash pop -q
        git add -A; git commit -qm Work; git show --format= --name-only; tail -1 .env""",
    )
    assert shown.startswith("README.md\nAPI_KEY=taut-hidden-")
    assert world.sh("git status --short") == status
    jailed(world, "echo DEBUG=1 >> .env; git commit -qam Debug")
    assert world.sh("git show HEAD:.env") == committed + "DEBUG=1\n"
    assert real.read_text() == ENV + "DEBUG=1\n"
    assert world.sh("git status --short") == status


def test_a_checkout_can_replace_a_committed_secret_file_which_is_masked(world):
    real = world.write(".env", ENV)
    world.sh("git add -A && git commit -qm One && git checkout -qb other")
    real.write_text(ENV + "DEBUG=1\n")
    world.sh("git commit -qam Two && git checkout -q main")
    [result] = world.play([bash("git checkout -q other && cat .env && git show main:.env")]).results
    assert result.count("API_KEY=[masked API_KEY]") == 2
    assert real.read_text() == ENV + "DEBUG=1\n"


def test_a_fresh_jail_is_covered_too(world):
    world.write("deep/er/.env", ENV)
    world.write(world.tau_home / "taut.toml", "[limits]\nmemory_mb = 64\n")
    hog = bash("python3 -c 'import time; held = b\"x\" * 100_000_000; time.sleep(20)'")
    stopped, shown = world.play([hog, bash(f"{SCRAMBLE} < deep/er/.env")]).results
    assert "fresh jail" in stopped
    assert scrambled("taut-hidden") in shown


def test_a_background_process_cannot_read_what_the_guard_puts_back(world):
    real = world.write(".claude/.env", ENV)
    watch = f"(while :; do {SCRAMBLE} < .claude/.env; done >> seen 2>/dev/null &) >/dev/null 2>&1"
    steps = [
        bash(f"{watch}; until test -s seen; do sleep 0.05; done; mv .claude moved"),
        bash("sleep 0.1; sort -u seen"),
    ]
    moved, seen = world.play(steps).results
    assert "The jail was restarted" in moved
    assert real.read_text() == ENV
    assert scrambled("taut-hidden") in seen
    assert scrambled(KEY) not in seen


def test_nothing_that_a_run_arranges_leaves_a_secret_bare_in_the_next(world):
    world.write(".env", ENV)
    world.write("api/.env", ENV)
    jailed(
        world,
        """git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:README.md),.env
        echo '.env filter=crypt' > .gitattributes; git init -q web; mv api web/node_modules""",
    )
    assert "taut-hidden" in jailed(world, "cat .env")
    inner = world.taut("exec", "--", "cat", "node_modules/.env", cwd=world.project / "web")
    assert "taut-hidden" in inner.stdout


def test_an_ordinary_user_is_covered_and_a_closed_folder_hides_nothing(world):
    real = world.write("app/.env", ENV)
    world.sh("git add -A && git commit -qm Settings")
    run = [*as_ordinary_user(world.folder), BIN / "taut", "exec", "--", "sh", "-c"]
    first = world.run(*run, "echo A=1 >> app/.env; cat app/.env; chmod 0 app")
    second = world.run(*run, "chmod 700 app; cat app/.env")
    real.parent.chmod(0o700)
    assert "taut-hidden" in first.stdout, first.stderr
    assert "taut-hidden" in second.stdout or "chmod u+rx" in second.stderr
    assert real.read_text() == ENV + "A=1\n"


def test_a_secret_file_that_appears_between_two_reads_is_covered_for_the_second(world):
    def the_user_saves_one(_):
        world.write("api/.env", ENV)
        return call("read", path="api/.env")

    _, second = world.play([call("read", path="README.md"), the_user_saves_one]).results
    assert "PORT=3000" in second and KEY not in second and "[masked" not in second


def test_a_later_run_covers_a_secret_file_in_a_folder_that_has_not_changed(world):
    world.write("deep/down/.env", ENV)
    for _ in range(2):
        assert KEY in jailed(world, "cat deep/down/.env", "--allow-read", "deep/down/.env")
    assert KEY not in jailed(world, "cat deep/down/.env")
