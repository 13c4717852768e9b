"""Stock tau, for the scorecard to compare with."""

from collections.abc import Callable
from functools import cache

from tau_coding import cli
from tau_coding.catalog_loader import user_catalog_path
from tau_coding.paths import TauPaths
from tau_coding.session import SESSION_NAME_SYSTEM_PROMPT

from taut.files import read_if_present
from taut.host.seams import rebind

__all__ = ["SESSION_NAME_SYSTEM_PROMPT", "remember_start_up", "run_stock"]


def run_stock(arguments: list[str]) -> int:
    try:
        cli.app(arguments, prog_name="tau")
    except SystemExit as ending:
        return int(ending.code or 0)
    return 0


def remember_start_up() -> None:
    """Keep what every start of tau would work out again, so that forks inherit it.

    That is its command line and its model catalog, two thirds of a short run. A catalog is reused
    only for the very bytes that it came from, so no run can tell.
    """
    rebind("_effective_provider_configs", _parsed_once)
    rebind("get_command", cache)
    rebind("_current_version", cache)


def _parsed_once[T](parse: Callable[[TauPaths | None], T]) -> Callable[[TauPaths | None], T]:
    parsed: dict[tuple[bytes | None, ...], T] = {}

    def parse_once(paths: TauPaths | None = None) -> T:
        home = paths or TauPaths()
        inputs = tuple(map(read_if_present, (user_catalog_path(home), home.models_store_path)))
        if inputs not in parsed:
            parsed[inputs] = parse(paths)
        return parsed[inputs]

    return parse_once
