"""A stand-in for git's settings. git saves them by renaming, which a mounted file forbids.

So what is mounted is a link to a file in the jail's own home. git follows it, and renames there.
"""

import os
from contextlib import suppress

from taut.jail.channel import JailLost
from taut.jail.jail import Jail
from taut.vault.discovery import read_all
from taut.vault.helpers import FOLDER, write_helper
from taut.vault.standin import StandIn
from taut.workspace.disk import closing_fd


class LinkedStandIn(StandIn):
    """Commands can put anything at the link's target, so only the jail ever opens that."""

    _jail: Jail | None = None
    _target = ""

    def cover(self, jail: Jail) -> None:
        self._jail, self._target = jail, f"{FOLDER}/settings/{os.urandom(6).hex()}"
        jail.cover_with_link(self.path, self._target)
        with closing_fd(jail.open(self.path, os.O_PATH | os.O_NOFOLLOW)) as mounted:
            # This fails unless the link is there. A command may have moved the folder meanwhile.
            os.readlink("", dir_fd=mounted)
        self.reset()

    def edit(self) -> bytes | None:
        if not (self._jail and self._jail.alive):
            return None
        try:
            with closing_fd(self._jail.open(self._target)) as descriptor:
                content = read_all(descriptor)
        except JailLost:
            return None
        except OSError:
            content = b""
        return None if content == self.shown else content

    def reset(self) -> None:
        # If this fails, the link leads nowhere, and still hides the real file.
        with suppress(OSError, JailLost):
            if self._jail and self._jail.alive:
                write_helper(self._jail, self._target, self.shown, 0o644)
