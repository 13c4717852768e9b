"""Where each credential may be sent, beyond tau's bundled endpoints."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from taut.errors import TautError
from taut.files import locked, read_versioned, write_versioned
from taut.policy.locations import state_dir

FORMAT_VERSION = 1

_PORTS = {"http": 80, "https": 443}


def origin_of(url: str) -> str:
    """An endpoint is a scheme, a host and a port."""
    try:
        parts = urlsplit(url.strip())
        host = (parts.hostname or "").encode("idna").decode()
        if host and parts.scheme in _PORTS:
            port = "" if parts.port in (None, _PORTS[parts.scheme]) else f":{parts.port}"
            return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{port}"
    except ValueError:
        pass
    raise TautError(f"{url!r} is not an endpoint. Write it as https://HOST or http://HOST:PORT.")


def approved() -> dict[str, list[str]]:
    """Origins by the name of a credential or its variable. An empty list allows none."""

    def parse(stored: Any) -> dict[str, list[str]]:
        return {name: list(map(str, origins)) for name, origins in stored["origins"].items()}

    fix = (
        "Put it back from a backup, or remove it: each custom provider's key is then bound anew"
        " by its next use."
    )
    return read_versioned(_path(), FORMAT_VERSION, parse, fix) or {}


def approve(names: Iterable[str], origins: Iterable[str], *, first_use: bool = False) -> None:
    """Add origins. A first use loses to a binding that another run has made meanwhile."""
    with locked(_path().with_suffix(".lock")):
        table = approved()
        added = dict.fromkeys(origins)
        for name in names:
            if not (first_use and name in table):
                table[name] = list(dict.fromkeys(table.get(name, ())) | added)
        write_versioned(_path(), FORMAT_VERSION, origins=table)


def revoke(name: str, origin: str) -> bool:
    with locked(_path().with_suffix(".lock")):
        table = approved()
        if origin not in table.get(name, ()):
            return False
        table[name].remove(origin)
        write_versioned(_path(), FORMAT_VERSION, origins=table)
        return True


def _path() -> Path:
    return state_dir() / "endpoints.json"
