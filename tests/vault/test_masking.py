import base64
import json
import sys

import pytest
from support.world import MODEL_KEY, bash, call

PROJECT = "sk-4fQ9zT2mXw7Lp0Rb5Kd8"
STORED = "gsk_8Jw3Nc6Yh1Ue5Gs2Ma7"
VARIABLE = "ghp_Zr5Tb9Ql2Dv6Xn0Fk4"
SECRETS = (PROJECT, STORED, VARIABLE, MODEL_KEY)
ALL = " ".join(SECRETS)


def hold_secrets(world):
    world.write(".env", f"API_KEY={PROJECT}\n")
    world.write(world.tau_home / "credentials.json", json.dumps({"groq": STORED}))
    world.env["GITHUB_TOKEN"] = VARIABLE


def assert_clean(text):
    for secret in SECRETS:
        assert secret not in text
        assert base64.b64encode(secret.encode())[:24].decode() not in text


def export(world):
    [session] = world.tau_home.glob("sessions/*/*[0-9a-f].jsonl")
    page = world.folder / "page.html"
    assert world.taut("export", session, page).returncode == 0
    return session, page.read_text()


def test_no_known_value_reaches_the_model_or_anything_saved(world):
    hold_secrets(world)
    assert world.taut("vault", "migrate").returncode == 0
    world.write("debug.txt", "\n".join(SECRETS) + "\n")
    world.write("AGENTS.md", f"Call the API with {PROJECT}.\n")
    played = world.play(
        [
            call("read", path="debug.txt"),
            bash("for word in $(cat debug.txt); do printf $word | base64; done; exit 1"),
            bash("cat debug.txt; seq 5000; cat debug.txt"),
            bash("echo $GITHUB_TOKEN"),
            call("edit", path="debug.txt", edits=[{"oldText": "absent", "newText": "x"}]),
        ],
        "--allow-env",
        "GITHUB_TOKEN",
        prompt=f"Why does {ALL} fail?",
        input=f"piped {ALL}",
    )
    assert played.results[0].count("[masked ") == 4
    assert played.results[1].count(" base64]") == 4
    assert "[masked GITHUB_TOKEN]" in played.results[3]
    assert "Your prompt holds a secret" in played.stderr
    assert "Call the API with [masked API_KEY]" in json.dumps(world.model.requests)
    assert_clean(json.dumps(world.model.requests))
    _, page = export(world)
    assert "[masked groq]" in page
    assert_clean(page)
    [full_output] = world.tau_home.glob("taut/projects/*/output/*")
    assert full_output.read_text().count("[masked ") == 8
    for pattern in ("sessions/**/*", "logs/**/*", "taut/record/*", "taut/projects/*/output/*"):
        for path in filter(lambda path: path.is_file(), world.tau_home.glob(pattern)):
            assert_clean(path.read_text())


def test_a_terminal_command_is_masked_with_its_output(world):
    hold_secrets(world)
    done = world.taut("-p", f"!echo {ALL}")
    assert done.returncode == 0, done.stderr
    session, page = export(world)
    assert session.read_text().count("[masked groq]") >= 2
    assert_clean(session.read_text() + page + json.dumps(world.record()))


def test_a_session_that_stock_tau_saved_is_masked_when_resumed_or_exported(world):
    hold_secrets(world)
    world.play([bash("cat .env; echo $GITHUB_TOKEN $MOCK_KEY")], program="tau", prompt=STORED)
    session, page = export(world)
    assert PROJECT in session.read_text()
    assert_clean(page)
    world.model.requests.clear()
    world.play(["Done."], "--session", session.stem)
    assert "[masked API_KEY]" in json.dumps(world.model.requests)
    assert_clean(json.dumps(world.model.requests))


def test_a_saved_line_that_was_clean_is_masked_once_its_value_is_known(world):
    world.write("note", PROJECT)
    world.play([call("read", path="note")], program="tau")
    [session] = world.tau_home.glob("sessions/*/*[0-9a-f].jsonl")
    program = f"""import taut
from tau_agent.session import jsonl
from tau_coding.credentials import FileCredentialStore
taut.create_hardened_tools()
for _ in range(2):
    print({PROJECT!r} in str(jsonl.entries_from_json_lines(open({str(session)!r}).readlines())))
    FileCredentialStore().set("groq", {PROJECT!r})"""
    assert world.run(sys.executable, "-c", program).stdout.split() == ["True", "False"]


@pytest.mark.parametrize("flags", [[], ["--allow-read", ".git/config"]])
def test_tokens_in_the_repositorys_settings_are_masked(world, flags):
    header = base64.b64encode(b"x-access-token:Qw7Er5Ty3Ui1Op9As").decode()
    world.sh(f"git remote add origin https://me:{VARIABLE}@git.example.org/project.git")
    world.sh(f"git config http.extraheader 'AUTHORIZATION: basic {header}'")
    world.sh("cp .git/config settings.log")
    [result] = world.play([bash("cat settings.log")], *flags).results
    assert result.count("[masked git-token]") == 2
    assert VARIABLE not in result and header not in result


def test_editing_a_file_with_a_masked_value_keeps_the_value(world):
    hold_secrets(world)
    fake = 'FAKE = "sk-4fQ9zT2mXw7Lp0RbFAKE"\n'
    config = world.write("config.py", f'KEY = "{PROJECT}"\n{fake}')
    mask = "[masked API_KEY]"
    edit = {"oldText": f'KEY = "{mask}"', "newText": f'TOKEN = "{mask}"'}
    results = world.play(
        [
            call("read", path="config.py"),
            call("write", path="config.py", content=f'# New\nKEY = "{mask}"\n{fake}'),
            call("edit", path="config.py", edits=json.dumps([edit])),
            bash(f"echo 'KEY = \"{mask}\"' > config.py"),
            call("write", path="elsewhere.txt", content=f"{mask} [masked groq]"),
        ]
    ).results
    assert fake in results[0]
    assert "not the real value" in results[3]
    assert config.read_text() == f'# New\nTOKEN = "{PROJECT}"\n{fake}'
    assert (world.project / "elsewhere.txt").read_text() == f"{mask} [masked groq]"
    assert "was written as it is" in results[-1]
    assert_clean(json.dumps([world.model.requests, world.record()]))
