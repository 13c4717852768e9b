"""Decides what becomes of each file that holds secrets: left alone, masked, or covered."""

import json
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from enum import Enum, auto
from typing import Any

from taut.jail.jail import Jail
from taut.paths import relative
from taut.vault.formats import Kind, is_fixture
from taut.vault.repository import Repository, Tracking, repository_of
from taut.vault.standin import StandIn

# More committed keys than this are a library's test vectors, wherever they lie.
_MOST_COMMITTED_KEYS = 16


class Verdict(Enum):
    LEAVE = auto()
    # Only masked in what the model reads.
    MASK = auto()
    COVER = auto()


class AgentsWork:
    """Tells which new secrets the agent made itself. Hiding those would only break its work."""

    def __init__(self) -> None:
        self.values: set[str] = set()
        self.since = self._started = self._ended = time.time_ns()
        self._running: set[str] = set()
        self._arguments: list[Mapping[str, Any]] = []

    def call_started(self, call_id: str, arguments: Mapping[str, Any]) -> None:
        if not self._running:
            self._arguments = []
            self._started = time.time_ns()
        self._running.add(call_id)
        self._arguments.append(arguments)

    def call_ended(self, call_id: str) -> None:
        self._running.discard(call_id)
        self._ended = time.time_ns()

    def typed(self, value: str) -> bool:
        as_json = json.dumps(value.encode("latin-1").decode(errors="replace"))[1:-1]
        if as_json in json.dumps(self._arguments, default=str):
            self.values.add(value)
        return value in self.values

    def generated(self, file: StandIn) -> bool:
        """Only a key counts: a `.env` saved during a long command is more often the user's."""
        status = file.status()
        times = (status.st_mtime_ns, status.st_ctime_ns)
        ended = time.time_ns() if self._running else self._ended
        is_key = file.kind not in (Kind.DOTENV, Kind.GIT)
        return is_key and all(self._started < t <= ended for t in times)


def by_repository(files: Iterable[StandIn], root: str) -> dict[Repository | None, list[StandIn]]:
    """A repository's settings are in none: git never tracks them."""
    groups = defaultdict(list)
    for file in files:
        groups[None if file.kind is Kind.GIT else repository_of(file.path, root)].append(file)
    return groups


def is_plainly_secret(file: StandIn, root: str, known: Collection[str]) -> bool:
    """Whether the verdict is COVER whatever git would say."""
    repository = repository_of(file.path, root)
    if repository and repository.may_track([file.path]):
        return False
    name = relative(file.path, root)
    return file.path in known or not is_fixture(name, file.kind, committed=False)


def triage(
    files: list[StandIn], root: str, jail: Jail | None, known: Collection[str], agent: AgentsWork
) -> dict[StandIn, Verdict]:
    """`known` holds the paths of files that were covered before, wherever they are now."""
    verdicts = {}
    for repository, group in by_repository(files, root).items():
        tracking = repository.tracking(jail, group) if repository and jail else {}
        facts = {file: tracking.get(file.path, Tracking()) for file in group}
        keys = [file for file in group if facts[file].committed and file.kind is not Kind.DOTENV]
        vectors = set(keys) if len(keys) > _MOST_COMMITTED_KEYS else set()
        fixtures = [
            file.path
            for file, fact in facts.items()
            if (fact.committed or file.path not in known)
            and is_fixture(relative(file.path, root), file.kind, committed=fact.committed)
        ]
        # What git ignores is this user's own, not a fixture of the project.
        untracked = [path for path in fixtures if path not in tracking]
        left = set(fixtures) - (
            repository.ignored(jail, untracked) if repository and jail else set()
        )
        for file, fact in facts.items():
            if file.path in left or file in vectors:
                verdicts[file] = Verdict.LEAVE
            elif not fact.committed and file.path not in known and agent.generated(file):
                agent.values.update(file.rendering.names)
                verdicts[file] = Verdict.LEAVE
            elif (fact.committed and (fact.varies or fact.filtered)) or (
                fact.filtered and file.path not in known
            ):
                verdicts[file] = Verdict.MASK
            else:
                verdicts[file] = Verdict.COVER
    return verdicts
