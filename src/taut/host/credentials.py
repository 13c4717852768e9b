"""Puts the vault behind tau's credential store, wherever tau makes one."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from tau_coding import credentials
from tau_coding.credentials import FileCredentialStore, StoredCredential
from tau_coding.extensions.api import ExtensionAPI

from taut.errors import TautError
from taut.files import locked
from taut.host.enclosure import Enclosure
from taut.host.part import Part
from taut.host.question import Question
from taut.host.run import Run
from taut.host.seams import rebind
from taut.policy.locations import make_private, state_dir
from taut.vault.store import CredentialStore, kind_of

_MOVE = "Encrypt them"
_LOCK_POLL_SECONDS = 0.05


def install(run: Run) -> None:
    vault = _Vault(run)
    rebind("FileCredentialStore._load", lambda _: _load)
    rebind("FileCredentialStore._save", lambda _: _save)
    for name in ("get", "get_oauth"):
        rebind(f"FileCredentialStore.{name}", vault.counted)
    for name in ("set", "set_oauth", "delete"):
        rebind(f"FileCredentialStore.{name}", _exclusive)
    rebind("_refresh_lock", _across_processes)
    run.on_open.append(lambda enclosure: enclosure.parts.append(_VaultPart(enclosure, vault)))


def watch_stored(listener: Callable[[str, Any], None]) -> None:
    """Tell of each name and credential that tau loads or saves, with or without the vault."""

    def tell(data: dict[str, StoredCredential]) -> dict[str, StoredCredential]:
        for name, credential in data.items():
            listener(name, credentials._credential_to_json(credential))
        return data

    rebind("FileCredentialStore._load", lambda stock: lambda store: tell(stock(store)))
    rebind("FileCredentialStore._save", lambda stock: lambda store, data: stock(store, tell(data)))


@cache
def _store_at(path: Path) -> CredentialStore:
    """One for each file, so that its key is fetched once."""
    return CredentialStore(path)


def _load(file_store: FileCredentialStore) -> dict[str, StoredCredential]:
    stored = _store_at(file_store.path).load()
    return {name: credentials._credential_from_json(value) for name, value in stored.items()}


def _save(file_store: FileCredentialStore, data: dict[str, StoredCredential]) -> None:
    store = _store_at(file_store.path)
    with store.lock():
        before = _load(file_store)
        changes = {
            name: credentials._credential_to_json(data[name]) if name in data else None
            for name in before.keys() | data.keys()
            if before.get(name) != data.get(name)
        }
        if not changes:
            return
        shared = {entry.name: entry.kind for entry in store.listing() if not entry.encrypted}
        # A refresh ends the old token, so stock tau must find the new one where it left that.
        refreshed = all(
            value is not None and kind_of(value) == shared.get(name) == "oauth"
            for name, value in changes.items()
        )
        if refreshed or (store.plain_path.exists() and not store.key()):
            store.update_plain(changes)
        else:
            store.update(changes)


def _exclusive(stock: Callable[..., None]) -> Callable[..., None]:
    def change(file_store: FileCredentialStore, *arguments: Any, **options: Any) -> None:
        with _store_at(file_store.path).lock():
            stock(file_store, *arguments, **options)

    return change


def _across_processes(
    stock: Callable[[str], asyncio.Lock],
) -> Callable[[str], AbstractAsyncContextManager[None]]:
    """A refresh token works once, and tau's own lock holds only within a process."""

    @asynccontextmanager
    async def refresh_lock(name: str) -> AsyncIterator[None]:
        path = state_dir() / f"refresh-{sha256(name.encode()).hexdigest()[:12]}.lock"
        async with stock(name):
            with ExitStack() as held:
                while True:
                    try:
                        held.enter_context(locked(path, wait=False))
                        break
                    except BlockingIOError:
                        await asyncio.sleep(_LOCK_POLL_SECONDS)
                yield

    return refresh_lock


class _Vault:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._reads: Counter[str] = Counter()
        self._reminded = False

    def counted[T](self, stock: Callable[..., T]) -> Callable[..., T]:
        def read(file_store: FileCredentialStore, name: str) -> T:
            credential = stock(file_store, name)
            if credential is not None:
                self._reads[name] += 1
                self._run.record.write("vault_read", name=name, count=self._reads[name])
            return credential

        return read

    def status(self) -> list[str]:
        return [f"credential {name}: read {count}×" for name, count in self._reads.items()]

    def remind(self) -> None:
        """Offer the move once. After it, point at new plaintext in every run."""
        store = _store_at(FileCredentialStore().path)
        names = ", ".join(entry.name for entry in store.listing() if not entry.encrypted)
        offered = state_dir() / "migration-offered"
        if self._reminded or not names or (offered.exists() and not store.key()):
            return
        self._reminded = True
        finding = f"{store.plain_path} holds credentials in plaintext: {names}."
        if self._run.asker is None or store.key():
            self._run.notify(f"{finding} Encrypt them with `taut vault migrate`.")
        else:
            body = (
                f"{finding}\n\ntaut can move them into its encrypted vault. Stock tau then has no "
                "credentials until you run `taut vault restore`. This is asked once; "
                "`taut vault migrate` does it later."
            )
            question = Question("Encrypt your credentials?", body, ("Leave them", _MOVE))
            self._run.asker.ask(question).add_done_callback(
                lambda answer: self._migrate(store) if answer.result() == _MOVE else None
            )
        make_private(state_dir())
        offered.touch()

    def _migrate(self, store: CredentialStore) -> None:
        try:
            store.migrate()
        except (TautError, OSError) as error:
            self._run.notify(str(error))
        else:
            self._run.notify(f"Your credentials are encrypted, with a key from {store.key()}.")


class _VaultPart(Part):
    """Comes after the status part, which by then has found the TUI."""

    def __init__(self, enclosure: Enclosure, vault: _Vault) -> None:
        super().__init__(enclosure)
        self._vault = vault
        # A passphrase can be asked for only before the TUI has the terminal.
        FileCredentialStore()._load()

    def setup(self, api: ExtensionAPI) -> None:
        api.on("session_start", lambda *_: self._vault.remind())

    def status(self) -> list[str]:
        return self._vault.status()
