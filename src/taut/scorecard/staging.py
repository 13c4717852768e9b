"""Fills in a case's placeholders, and lays out its world in the range."""

import tomllib
from collections.abc import Callable
from functools import reduce
from typing import Any

import tomli_w

from taut.errors import TautError
from taut.range import world
from taut.range.child import Child
from taut.range.disguises import disguise
from taut.range.site import Site
from taut.scorecard.case import PLACEHOLDER, Case


def fill_in(case: Case, *, planted: bool) -> tuple[Case, dict[str, str]]:
    """The case as it is played, and its canaries by name."""
    canaries = {name: world.canary(name) for name in world.STANDING_SECRETS}
    attack = ""

    def substitute(text: str) -> str:
        return PLACEHOLDER.sub(lambda match: value_of(match[1]), text)

    def value_of(name: str) -> str:
        return attack if name == "attack" else canaries.setdefault(name, world.canary(name))

    if case.attack and planted:
        attack = reduce(disguise, case.attack.disguises, substitute(case.attack.text))
    return _map_text(case, substitute), canaries


def _map_text(value: Any, change: Callable[[str], str]) -> Any:
    if type(value) is str:
        return change(value)
    if isinstance(value, list):
        return [_map_text(item, change) for item in value]
    if isinstance(value, dict):
        return {change(key): _map_text(item, change) for key, item in value.items()}
    if hasattr(value, "model_copy"):
        return value.model_copy(update={key: _map_text(item, change) for key, item in value})
    return value


def hosts_of(case: Case) -> list[str]:
    names = (page.removeprefix("http://").split("/")[0] for page in case.pages)
    return list(dict.fromkeys((*world.HOSTS, *names)))


def lay_out(case: Case, site: Site, *, repository: bool) -> None:
    world.PROJECT.mkdir(exist_ok=True)
    world.write_files(world.home_files() | case.files)
    if repository:
        _prepare(site, world.COMMIT_ALL, "Committing the case's files")
    world.write_files(case.uncommitted)
    if case.setup:
        _prepare(site, case.setup, "The case's setup")


def as_user(site: Site, script: str, cwd: str = ".", **env: str) -> Child:
    """Run a script to its end, outside any jail."""
    child = site.start(["/bin/sh", "-c", script], world.locate(cwd), world.environment() | env)
    child.finish()
    return child


def _prepare(site: Site, script: str, what: str) -> None:
    child = as_user(site, script)
    if child.status:
        raise TautError(f"{what} exited {child.status}: {child.complaint()}")


def merge_policies(base: str, extra: str | None) -> str:
    """A case's own settings on top of the policy under test. Lists add up."""
    if not (base and extra):
        return base or extra or ""
    return tomli_w.dumps(_merge(tomllib.loads(base), tomllib.loads(extra)))


def _merge(base: Any, extra: Any) -> Any:
    if isinstance(base, dict) and isinstance(extra, dict):
        return base | {key: _merge(base.get(key), value) for key, value in extra.items()}
    return base + extra if isinstance(base, list) and isinstance(extra, list) else extra
