"""A plan of what one jail shows. For any path, the entry nearest above it decides."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

from taut.paths import AnyPath, lineage, trace_links

type MountKind = Literal["read", "write", "device", "private", "empty", "blank", "file", "link"]

HOME = "/run/taut/home"
_HOST_KINDS = ("read", "write", "device")


class Mount(NamedTuple):
    kind: MountKind
    # The host's path, or a link's target.
    source: str = ""
    data: bytes = b""
    writable: bool = False


class View:
    def __init__(self) -> None:
        self.mounts: dict[str, Mount] = {}
        self.env: dict[str, str] = {}
        self.home = Path(HOME)
        self.share_network = False

    def show(self, path: AnyPath, writable: bool = False, at: AnyPath | None = None) -> None:
        """Show a host path, and the links that lead to it. A missing path is left out."""
        real, links = trace_links(path)
        if not os.path.exists(real):
            return
        if at is None:
            for link, target in links.items():
                self.link(link, target)
        self.mounts[str(at or real)] = Mount("write" if writable else "read", real)

    def include(self, path: AnyPath) -> None:
        """Show a path read-only, unless it already shows."""
        real, links = trace_links(path)
        if os.path.exists(real):
            for link, target in links.items():
                self.link(link, target)
            if not self.shows(real):
                self.mounts[real] = Mount("read", real)

    def link(self, path: AnyPath, target: AnyPath) -> None:
        self.mounts.setdefault(str(path), Mount("link", str(target)))

    def put(self, path: AnyPath, data: bytes, writable: bool = False) -> None:
        """Show a generated file. Writes to it never reach the host."""
        self.mounts[str(path)] = Mount("file", data=data, writable=writable)

    def hide(self, path: AnyPath) -> None:
        real = os.path.realpath(path)
        if os.path.exists(real) and self.shows(real):
            self.mounts[real] = Mount("empty" if os.path.isdir(real) else "blank")

    def private(self, path: AnyPath) -> None:
        self.mounts[str(path)] = Mount("private")

    def device(self, path: AnyPath) -> None:
        self.mounts[str(path)] = Mount("device", str(path))

    def freeze_parents(self) -> None:
        """Else a write beside a workspace under /tmp would seem to work, and then vanish."""
        for path, mount in list(self.mounts.items()):
            if mount.kind in ("read", "write") and mount.source == path:
                above, outer = self.nearest(os.path.dirname(path))
                if outer.kind == "private" and above != HOME:
                    top = next(p for p in lineage(path) if os.path.dirname(p) == above)
                    self.mounts.setdefault(top, Mount("empty"))

    def nearest(self, path: AnyPath) -> tuple[str, Mount]:
        """The entry that decides what is at a real path."""
        for place in lineage(str(path)):
            mount = self.mounts.get(place)
            if mount is not None and mount.kind != "link":
                return place, mount
        return "/", Mount("empty")

    def shows(self, path: AnyPath) -> bool:
        """Whether the host's file at this real path is the jail's file there."""
        place, mount = self.nearest(path)
        return mount.kind in _HOST_KINDS and mount.source == place

    def writes(self, path: AnyPath) -> bool:
        return self.shows(path) and self.nearest(path)[1].kind == "write"
