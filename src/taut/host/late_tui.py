"""Imports tau's TUI only when it is used.

Importing tau imports all of its TUI. A headless run that skips it saves more time and memory than
taut's own layers take.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any

_NAME, _THEMES = "tau_coding.tui", "textual.theme"
_waiting: list[Callable[[], None]] = []


def import_tau() -> None:
    tau = None if "tau_coding" in sys.modules else find_spec("tau_coding")
    spec = tau and PathFinder.find_spec(_NAME, tau.submodule_search_locations)
    if spec is None or spec.loader is None:
        return
    package, loader = module_from_spec(spec), spec.loader

    @cache
    def load() -> None:
        del package.__getattr__
        loader.exec_module(package)
        while _waiting:
            _waiting.pop()()

    def attribute(name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        load()
        return getattr(package, name)

    async def run_tui_app(**options: Any) -> Any:
        load()
        return await package.run_tui_app(**options)

    vars(package).update(__getattr__=attribute, run_tui_app=run_tui_app)
    sys.modules[_NAME] = package
    # httpx does without its own command line, which imports click and much of rich.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    with _without_textuals_themes():
        vars(import_module("tau_coding"))["tui"] = package


@contextmanager
def _without_textuals_themes() -> Iterator[None]:
    """tau's colours need Textual's `Theme` only on screen, and it imports half of Textual."""

    def theme(**fields: Any) -> Any:
        return import_module(_THEMES).Theme(**fields)

    stand_in = ModuleType(_THEMES)
    vars(stand_in).update(Theme=theme)
    sys.modules.setdefault(_THEMES, stand_in)
    try:
        yield
    finally:
        if sys.modules[_THEMES] is stand_in:
            del sys.modules[_THEMES]


def is_waiting(module: str) -> bool:
    package = sys.modules.get(_NAME)
    return module.startswith(_NAME) and package is not None and "__getattr__" in vars(package)


def with_tui(attach: Callable[[], None]) -> None:
    """Call `attach` once the TUI is imported, before it runs."""
    if is_waiting(_NAME):
        _waiting.append(attach)
    else:
        attach()
