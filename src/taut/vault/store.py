"""One tau home's credentials: the vault, and tau's plain file while there is one.

Credentials keep the JSON form that tau gives them. A name in the plain file wins, because only
stock tau puts one there after a migration. Every change is made under one lock, and writes the
new copy before it removes the old, so a crash at any step leaves each credential in one of them.
"""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from taut.errors import TautError
from taut.files import draft_of, locked, read_if_present, write_private
from taut.policy.locations import tau_home
from taut.vault import keys, sealed
from taut.vault.keys import KeyRef

type Credentials = dict[str, Any]

_SECRET_FIELDS = {"api_key": ("key",), "oauth": ("access", "refresh")}


class Listed(NamedTuple):
    name: str
    kind: str
    encrypted: bool


class CredentialStore:
    def __init__(self, plain_path: Path | None = None) -> None:
        self.plain_path = plain_path or tau_home() / "credentials.json"
        self.vault_path = self.plain_path.parent / "taut" / "vault.json"
        self._keys: dict[KeyRef, bytes] = {}
        self._threads = threading.RLock()
        self._holding = False

    def key(self) -> KeyRef | None:
        """Where the vault's key is, or None when there is no vault."""
        vault = self._sealed()
        return vault.key if vault else None

    def listing(self) -> list[Listed]:
        """Names and kinds. Needs no key."""
        plain, vault = self._plain(), self._sealed()
        listed = [Listed(name, kind_of(value), False) for name, value in plain.items()]
        if vault:
            listed += [Listed(*item, True) for item in vault.kinds.items() if item[0] not in plain]
        return sorted(listed)

    def load(self) -> Credentials:
        # A migration or a restore that runs meanwhile has written one file before it removes
        # the other, so reading the plain one on both sides of the vault misses nothing.
        before = self._plain()
        stored = self._stored()
        return before | stored | self._plain()

    def update(self, changes: Mapping[str, Any], key_source: str | None = None) -> None:
        """Store credentials, or with None delete them. Makes the vault when there is none."""
        with self.lock():
            plain = self._plain()
            self._seal(_changed(self._stored(), changes), key_source)
            if plain.keys() - changes.keys():
                self.update_plain(dict.fromkeys(changes))
            elif plain:
                self.plain_path.unlink()

    def update_plain(self, changes: Mapping[str, Any]) -> None:
        """The same for the plain file, which stock tau shares."""
        with self.lock():
            plain = self._plain()
            if (changed := _changed(plain, changes)) != plain:
                write_private(self.plain_path, _as_tau_writes(changed))

    def delete(self, name: str) -> None:
        with self.lock():
            if self.key():
                self.update({name: None})
            else:
                self.update_plain({name: None})

    def migrate(self, key_source: str | None = None) -> list[str]:
        """Move the plain file into the vault, or the vault to another key. Returns what moved."""
        with self.lock():
            original = read_if_present(self.plain_path)
            moving = self._parse_plain(original)
            if original is None:
                if key_source:
                    self._seal(self._stored(), key_source)
                return []
            self._seal(self._stored() | moving, key_source, original)
            if read_if_present(self.plain_path) != original:
                raise TautError(
                    f"{self.plain_path} changed during the move, so it stays. "
                    "Run `taut vault migrate` again."
                )
            self.plain_path.unlink()
            return sorted(moving)

    def restore(self) -> list[str]:
        """Write the plain file again and remove the vault. The key stays, for the backups."""
        with self.lock():
            if not self.key():
                raise TautError(f"There is no vault at {self.vault_path}, so nothing to restore.")
            credentials = self.load()
            original = self._content().get("original", "").encode("latin-1")
            unchanged = original and self._parse_plain(original) == credentials
            write_private(self.plain_path, original if unchanged else _as_tau_writes(credentials))
            if self._plain() != credentials:
                raise TautError(f"{self.plain_path} did not read back. The vault is unchanged.")
            self.vault_path.unlink()
            return sorted(credentials)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other threads and processes from changing anything. May be nested."""
        with self._threads:
            if self._holding:
                yield
                return
            with locked(self.vault_path.with_suffix(".lock")):
                self._holding = True
                try:
                    draft_of(self.plain_path).unlink(missing_ok=True)
                    yield
                finally:
                    self._holding = False

    def _sealed(self) -> sealed.Sealed | None:
        data = read_if_present(self.vault_path)
        return None if data is None else sealed.parse(data, self.vault_path)

    def _content(self) -> dict[str, Any]:
        vault = self._sealed()
        if vault is None:
            return {"credentials": {}}
        key = self._keys.get(vault.key) or keys.load_key(vault.key)
        content = sealed.unseal(vault, key, self.vault_path)
        self._keys[vault.key] = key
        return content

    def _stored(self) -> Credentials:
        credentials: Credentials = self._content()["credentials"]
        return credentials

    def _seal(
        self, credentials: Credentials, key_source: str | None, original: bytes | None = None
    ) -> None:
        ref = self.key()
        if ref is None or key_source not in (None, ref.source):
            ref, key = keys.create_key(key_source)
            self._keys[ref] = key
        content: dict[str, Any] = {"credentials": credentials}
        if original is not None:
            # Lets `restore` give back the very bytes. The next change drops it.
            content["original"] = original.decode("latin-1")
        kinds = {name: kind_of(value) for name, value in credentials.items()}
        write_private(self.vault_path, sealed.seal(ref, self._keys[ref], kinds, content))
        if self._stored() != credentials:
            raise TautError(f"The vault {self.vault_path} did not read back. Check the disk.")

    def _plain(self) -> Credentials:
        return self._parse_plain(read_if_present(self.plain_path))

    def _parse_plain(self, data: bytes | None) -> Credentials:
        if data is None:
            return {}
        try:
            credentials = json.loads(data)
        except (ValueError, RecursionError) as error:
            problem = f"is not valid JSON ({error})"
        else:
            if not isinstance(credentials, dict):
                problem = "is not a JSON object"
            elif bad := [name for name, value in credentials.items() if not _is_valid(value)]:
                problem = f"holds {bad[0]!r}, which is neither an API key nor an OAuth credential"
            else:
                return credentials
        raise TautError(f"{self.plain_path} {problem}. Mend or remove it. Nothing was changed.")


def kind_of(credential: Any) -> str:
    return "api_key" if isinstance(credential, str) else str(credential["type"])


def secrets_of(credential: Any) -> list[str]:
    """The values in a credential that must stay secret."""
    if isinstance(credential, str):
        return [credential]
    return [credential[field] for field in _SECRET_FIELDS[credential["type"]]]


def _is_valid(credential: Any) -> bool:
    try:
        return all(isinstance(secret, str) for secret in secrets_of(credential))
    except (LookupError, TypeError):
        return False


def _changed(credentials: Credentials, changes: Mapping[str, Any]) -> Credentials:
    return {name: value for name, value in {**credentials, **changes}.items() if value is not None}


def _as_tau_writes(credentials: Credentials) -> bytes:
    return json.dumps(credentials, indent=2, sort_keys=True).encode() + b"\n"
