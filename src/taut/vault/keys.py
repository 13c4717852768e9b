"""The three places that a vault's key can come from."""

import hashlib
import os
import sys
import unicodedata
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from taut.errors import TautError
from taut.files import read_if_present, write_private
from taut.policy.locations import key_dir, tau_home

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

PASSPHRASE_VARIABLE = "TAUT_VAULT_PASSPHRASE"
SOURCES = ("keyring", "passphrase", "file")

_KEY_BYTES = 32
_KEYRING_SERVICE = "taut vault"


class KeyRef(NamedTuple):
    """Where a key is. The random `id` names it in the keyring or on disk, or salts a passphrase."""

    source: str
    id: str

    @property
    def path(self) -> Path:
        return key_dir() / f"vault-{self.id}.key"

    def __str__(self) -> str:
        if self.source == "file":
            return f"the key file {self.path}"
        return "the OS keyring" if self.source == "keyring" else "a passphrase"


def create_key(source: str | None = None) -> tuple[KeyRef, bytes]:
    """Make a key in `source`, or in the best place that needs no question."""
    if source is None and os.environ.get(PASSPHRASE_VARIABLE):
        source = "passphrase"
    if source is None:
        try:
            return create_key("keyring")
        except TautError:
            return create_key("file")
    ref = KeyRef(source, os.urandom(16).hex())
    if source == "passphrase":
        return ref, _derive(_passphrase(confirm=True), ref.id)
    key = os.urandom(_KEY_BYTES)
    if source == "keyring":
        try:
            _keyring().set_password(_KEYRING_SERVICE, ref.id, key.hex())
        except Exception as error:
            raise _keyring_error(error) from error
    elif key_dir().resolve().is_relative_to(tau_home().resolve()):
        raise TautError(
            f"The key file would be in {key_dir()}, inside tau's home, where a copy of the vault "
            f"takes it along. Point XDG_DATA_HOME elsewhere, or set {PASSPHRASE_VARIABLE}."
        )
    else:
        write_private(ref.path, f"{key.hex()}\n".encode())
    # A key that cannot be had back must never seal anything.
    if load_key(ref) != key:
        raise TautError(f"The new key did not come back from {ref}. Choose another with --key.")
    return ref, key


def load_key(ref: KeyRef) -> bytes:
    if ref.source == "passphrase":
        return _derive(_passphrase(confirm=False), ref.id)
    if ref.source == "keyring":
        try:
            text = _keyring().get_password(_KEYRING_SERVICE, ref.id) or ""
        except Exception as error:
            raise _keyring_error(error) from error
    else:
        text = (read_if_present(ref.path) or b"").decode("ascii", "replace")
    try:
        key = bytes.fromhex(text)
    except ValueError:
        key = b""
    if len(key) != _KEY_BYTES:
        raise TautError(
            f"The vault's key is {'damaged in' if text else 'missing from'} {ref}. Put it back "
            "from a backup, or move the vault away and log in again. Nothing was changed."
        )
    return key


@cache
def _keyring() -> "KeyringBackend":
    import keyring
    from keyring.backends.chainer import ChainerBackend
    from keyring.errors import NoKeyringError

    chosen = keyring.get_keyring()
    for backend in chosen.backends if isinstance(chosen, ChainerBackend) else [chosen]:
        # Below 1 are the backends that keep nothing, or keep it in a plain file.
        if backend.priority >= 1:
            return backend
    raise NoKeyringError("none answers")


def _keyring_error(error: Exception) -> TautError:
    """Each backend fails with its own D-Bus library's exceptions."""
    return TautError(
        f"Cannot use the OS keyring for the vault's key: {str(error) or type(error).__name__}. "
        "Unlock the keyring, and run taut where DBUS_SESSION_BUS_ADDRESS names your desktop "
        "session. Nothing was changed."
    )


def _passphrase(*, confirm: bool) -> str:
    if passphrase := os.environ.get(PASSPHRASE_VARIABLE):
        return passphrase
    if not sys.stderr.isatty():
        raise TautError(f"The vault needs a passphrase. Set {PASSPHRASE_VARIABLE}.")
    from getpass import getpass

    try:
        passphrase = getpass("Vault passphrase: ")
        if confirm and passphrase and getpass("Once more: ") != passphrase:
            raise TautError("The two passphrases differ. Nothing was changed.")
    except EOFError:
        passphrase = ""
    if not passphrase:
        raise TautError(f"The vault needs a passphrase. Type one, or set {PASSPHRASE_VARIABLE}.")
    return passphrase


def _derive(passphrase: str, salt: str) -> bytes:
    data = os.fsencode(unicodedata.normalize("NFKC", passphrase))
    return hashlib.scrypt(
        data, salt=salt.encode(), n=2**15, r=8, p=3, maxmem=2**26, dklen=_KEY_BYTES
    )
