import json
import os
import shutil
import signal
import sys

import pytest

from taut import files
from taut.errors import TautError
from taut.vault import health
from taut.vault.store import CredentialStore

OAUTH = {"type": "oauth", "access": "at-7Hq2Lx9Pz4", "refresh": "rt-3Kd8Vn5Wb1", "expires": 5}
STORED = {"openai": "sk-4fQ9zT2mXw7Lp0Rb", "anthropic": OAUTH}
PLAIN = json.dumps(STORED, indent="\t").replace("\n", "\r\n").encode()


@pytest.fixture(autouse=True)
def plain(tmp_path, monkeypatch):
    for name in ("TAU_HOME", "XDG_DATA_HOME", "TAUT_VAULT_PASSPHRASE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    path = tmp_path / ".tau/credentials.json"
    path.parent.mkdir()
    path.write_bytes(PLAIN)
    return path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_migration_leaves_no_plaintext_and_restore_gives_the_same_bytes(plain, tmp_path):
    assert CredentialStore().migrate() == ["anthropic", "openai"]
    for path, data in contents(tmp_path).items():
        assert not any(secret in data for secret in (b"4fQ9zT2m", b"7Hq2Lx9P", b"3Kd8Vn5W"))
        assert path.stat().st_mode & 0o077 == 0
    assert not CredentialStore().key().path.is_relative_to(plain.parent)
    assert CredentialStore().load() == STORED
    CredentialStore().restore()
    assert plain.read_bytes() == PLAIN
    assert plain.stat().st_mode & 0o777 == 0o600
    assert CredentialStore().key() is None


def test_a_deleted_credential_does_not_come_back(plain):
    store = CredentialStore()
    store.migrate()
    store.delete("openai")
    assert "4fQ9zT2m" not in json.dumps(store._content())
    store.restore()
    assert json.loads(plain.read_text()) == {"anthropic": OAUTH}


def test_what_stock_tau_writes_later_is_used_and_reported(plain):
    store = CredentialStore()
    store.migrate()
    assert health.describe().endswith("no plaintext credentials")
    plain.write_text('{"openai": "newer", "groq": "g"}')
    assert store.load() == STORED | {"openai": "newer", "groq": "g"}
    assert "2 credentials in plaintext" in health.describe()
    store.update({"openai": "newest"})
    assert json.loads(plain.read_text()) == {"groq": "g"}
    store.migrate()
    assert store.load() == STORED | {"openai": "newest", "groq": "g"}


def rewrite(store, change):
    document = json.loads(store.vault_path.read_text())
    change(document)
    store.vault_path.write_text(json.dumps(document))


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda s: s.key().path.write_text("00" * 32), "wrong key"),
        (lambda s: s.key().path.write_text("oops"), "key is damaged"),
        (lambda s: s.key().path.unlink(), "key is missing"),
        (lambda s: s.vault_path.write_text(""), "is damaged"),
        (lambda s: s.vault_path.write_text("[1]"), "is damaged"),
        (lambda s: rewrite(s, lambda d: d.update(body=d["body"][2:])), "is damaged"),
        (lambda s: rewrite(s, lambda d: d["names"].update(extra="oauth")), "is damaged"),
        (lambda s: rewrite(s, lambda d: d["key"].update(id="../x")), "is damaged"),
        (lambda s: rewrite(s, lambda d: d.update(version=2)), "newer taut"),
        (lambda s: s.plain_path.write_text("{,}"), "not valid JSON"),
        (lambda s: s.plain_path.write_text('{"a": 1}'), "holds 'a'"),
    ],
)
def test_a_wrong_key_or_damaged_file_is_an_error_and_changes_nothing(
    plain, tmp_path, harm, message
):
    CredentialStore().migrate()
    plain.write_text('{"groq": "g"}')
    harm(CredentialStore())
    before = contents(tmp_path)
    for action in (
        health.describe,
        CredentialStore().migrate,
        CredentialStore().restore,
        lambda: CredentialStore().update({"a": "b"}),
        lambda: CredentialStore().delete("openai"),
    ):
        with pytest.raises(TautError, match=message):
            action()
    assert contents(tmp_path) == before


def test_the_plaintext_stays_when_the_vault_does_not_read_back(plain, monkeypatch):
    monkeypatch.setattr(
        "taut.vault.store.write_private", lambda path, data: files.write_private(path, data[:-40])
    )
    with pytest.raises(TautError):
        CredentialStore().migrate()
    assert plain.read_bytes() == PLAIN


def test_the_key_file_is_never_put_in_taus_home(plain, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(plain.parent / "data"))
    with pytest.raises(TautError, match="inside tau's home"):
        CredentialStore().migrate()
    assert plain.read_bytes() == PLAIN


def fork(work):
    if pid := os.fork():
        return pid
    try:
        work()
        os._exit(0)
    finally:
        os._exit(1)


def killed_at(step, action):
    """Whether `action` got as far as its step-th call that changes the disk, and died there."""

    def work():
        steps = iter(range(step, -1, -1))

        def count(frame, event, function):
            writes = ("write", "flush", "replace", "unlink", "mkdir")
            if event == "c_call" and function.__name__ in writes and not next(steps):
                os.kill(os.getpid(), signal.SIGKILL)

        sys.setprofile(count)
        action()

    status = os.waitstatus_to_exitcode(os.waitpid(fork(work), 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0


@pytest.mark.parametrize("action", ["migrate", "update", "restore"])
def test_kill_9_at_any_step_loses_no_credential(plain, action):
    renewed = {"anthropic": OAUTH | {"refresh": "rt-new"}}
    step = 0
    while True:
        shutil.rmtree(plain.parent / "taut", ignore_errors=True)
        plain.write_bytes(PLAIN)
        store = CredentialStore()
        # Also loads the libraries, whose own calls are no steps.
        store.migrate()
        if action == "migrate":
            store.restore()
        run = (lambda: store.update(renewed)) if action == "update" else getattr(store, action)  # noqa: B023
        if not killed_at(step, run):
            break
        assert CredentialStore().load() in (STORED, STORED | renewed)
        CredentialStore().migrate()
        assert not any(b"4fQ9zT2m" in data for data in contents(plain.parent).values())
        step += 1
    assert step >= 5


def test_eight_writers_at_once_lose_nothing():
    def write(number):
        store = CredentialStore()
        store.migrate()
        for round_ in range(5):
            store.update({f"key{number}": f"value{round_}"})
            assert STORED.items() <= store.load().items()

    children = [fork(lambda number=number: write(number)) for number in range(8)]
    assert [os.waitpid(child, 0)[1] for child in children] == [0] * 8
    assert CredentialStore().load() == STORED | {f"key{n}": "value4" for n in range(8)}
