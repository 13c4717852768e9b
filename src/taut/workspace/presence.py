"""Which runs have a command alive in this project, and so who made a change.

Each run holds a lock on one file. The file is empty while the run's jail is idle, and says what
is running otherwise. A file that says so and is not locked belongs to a run that was killed.
"""

import fcntl
import json
import os
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from taut.paths import within

# A killed run's jail dies with it. This allows for a loaded machine.
DYING_SECONDS = 1.0
# Outlives a killed taut just long enough to leave the time of its death.
_WITNESS = 'read -r _ || : > "$0"'


class Activity(NamedTuple):
    run: str
    turn: str
    since: float
    # False when only background processes are alive.
    foreground: bool
    roots: Sequence[str]
    # The file names that the commands mention.
    words: Sequence[str]
    died: float | None = None

    def mentions(self, path: str) -> bool:
        root = next((root for root in self.roots if within(path, root)), "")
        return any(name in self.words for name in path[len(root) :].split("/"))


def words_in(command: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[\w.@+-]+", command[:4096])))[:64]


def author(path: str, noticed: float, suspects: Sequence[Activity]) -> Activity | None:
    """None is the user. Among several commands, it is the likeliest; ties go to the first."""
    return max(
        (s for s in suspects if within(path, *s.roots) and not _changed_after(path, s.died)),
        key=lambda s: (s.foreground and s.since <= noticed, s.mentions(path), s.since),
        default=None,
    )


def _changed_after(path: str, death: float | None) -> bool:
    """No process can set a ctime. A deletion leaves none, and so counts as the jail's."""
    try:
        return death is not None and os.lstat(path).st_ctime > death + DYING_SECONDS
    except OSError:
        return False


class Presence:
    """Use it only under the store's lock."""

    def __init__(self, folder: Path, run: str) -> None:
        folder.mkdir(exist_ok=True)
        self._folder, self._run = str(folder), run
        self._fd = os.open(folder / run, os.O_RDWR | os.O_CREAT, 0o600)
        fcntl.flock(self._fd, fcntl.LOCK_EX)
        self._length = 0
        self._witness: tuple[int, int] | None = None
        self.activity: Activity | None = None

    def start_witness(self, inherited: int) -> None:
        """It also keeps `inherited` open: the last close of an inotify descriptor takes 13 ms."""
        listen, tell = os.pipe()
        actions = [(os.POSIX_SPAWN_DUP2, listen, 0)]
        if inherited >= 0:
            actions.append((os.POSIX_SPAWN_DUP2, inherited, 3))
        quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
        command = ["sh", "-c", _WITNESS, f"{self._folder}/{self._run}.died"]
        pid = os.posix_spawn("/bin/sh", command, {}, file_actions=[*actions, *quiet], setsid=True)
        os.close(listen)
        self._witness = (pid, tell)

    def announce(self, activity: Activity | None) -> None:
        if activity != self.activity:
            # One write, padded and never shortened: it needs no new disk block.
            text = json.dumps(activity).encode().ljust(self._length) if activity else b""
            self._length = os.pwrite(self._fd, text or b" " * self._length, 0)
            self.activity = activity

    def others(self) -> dict[str, Activity | None]:
        """Every other live run, and the killed ones that had a command alive."""
        found = {}
        for run in os.listdir(self._folder):
            if run == self._run or run.endswith(".died"):
                continue
            with open(f"{self._folder}/{run}", "rb") as file:
                text = file.read().strip()
                activity = Activity(*json.loads(text)) if text else None
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    found[run] = activity
                    continue
            if activity:
                found[run] = activity._replace(died=self._time_of_death(run))
            else:
                self._forget(run)
        return found

    def _time_of_death(self, run: str) -> float:
        """Without a witness, all that is known is that it is dead by now."""
        path = f"{self._folder}/{run}.died"
        os.close(os.open(path, os.O_CREAT, 0o600))
        return os.stat(path).st_mtime

    def absolve(self, killed: Activity, reviewed: Sequence[str]) -> None:
        """What a killed run did under these roots has been reviewed."""
        left = [root for root in killed.roots if not within(root, *reviewed)]
        if not left:
            self._forget(killed.run)
        elif left != killed.roots:
            with open(f"{self._folder}/{killed.run}", "r+b") as file:
                text = json.dumps(killed._replace(roots=left, died=None)).encode()
                file.write(text.ljust(os.fstat(file.fileno()).st_size))

    def _forget(self, run: str) -> None:
        for name in (f"{run}.died", run):
            with suppress(FileNotFoundError):
                os.unlink(f"{self._folder}/{name}")

    def leave(self) -> None:
        """With a review still owed, this looks like a kill, and the next run makes it."""
        if self.activity is None:
            self._forget(self._run)
        os.close(self._fd)
        if self._witness:
            pid, tell = self._witness
            with suppress(BrokenPipeError):
                os.write(tell, b"" if self.activity else b"\n")
            os.close(tell)
            # No thread starts once Python is exiting, and the child is then reaped anyway.
            with suppress(RuntimeError):
                threading.Thread(target=os.waitpid, args=(pid, 0), daemon=True).start()
