"""tau's own reads and writes in a workspace: instructions, extensions and exports.

These happen in tau's process, where a link planted by the agent would lead anywhere.
"""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from io import BytesIO, TextIOWrapper
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from tau_coding.resources import TauResourcePaths

from taut.errors import Refusal, TautError
from taut.host.enclosure import Enclosure
from taut.host.jail_path import JailPath
from taut.host.run import Run
from taut.host.seams import rebind
from taut.paths import trace_links
from taut.policy.layers import Layer
from taut.policy.locations import state_dir
from taut.policy.workspace import enclosing_project


class _Instructions:
    """Answers for the workspace's files during one load of a session's resources."""

    def __init__(self, enclosure: Enclosure) -> None:
        self._enclosure = enclosure
        self.content = cache(self._content)

    def in_workspace(self, path: Path) -> Path | None:
        root = self._enclosure.workspace.root
        named = (path.absolute(), Path(os.path.realpath(path)))
        return next((name for name in named if name.is_relative_to(root)), None)

    def _content(self, path: Path) -> bytes | None:
        token = _loading.set(None)
        try:
            content = self.on_disk(path)
            for part in self._enclosure.parts:
                content = part.instructions(path, content)
            return content
        finally:
            _loading.reset(token)

    def on_disk(self, path: Path) -> bytes | None:
        jail = self._enclosure.live_jail()
        try:
            if jail is None:
                return path.read_bytes()
            jailed = JailPath(jail, PurePosixPath(path))
            return jailed.read_bytes() if jailed.exists() else None
        except Refusal as refusal:
            self._enclosure.run.refused(None, refusal)
            self._enclosure.run.notify(
                f"{path} is not loaded: it links out of the jail. Allow it with: {refusal.fix}"
            )
        except OSError:
            pass
        return None


_loading: ContextVar[_Instructions | None] = ContextVar("loading", default=None)


def install(run: Run) -> None:
    # tau reads instructions through pathlib in four modules, and parses them as it goes.
    rebind("Path.read_text", _read_text)
    rebind("Path.exists", _presence)
    rebind("Path.is_file", _presence)
    rebind("_load_session_resources", lambda stock: _load_resources(run, stock))
    rebind("load_extensions", lambda stock: _load_extensions(run, stock))
    if Layer.JAIL in run.layers:
        rebind("export_session_artifact", _export)


def _load_resources(run: Run, stock: Callable[..., object]) -> Callable[..., object]:
    def load(paths: TauResourcePaths, *arguments: object, **options: object) -> object:
        token = _loading.set(_Instructions(run.enter(paths.cwd or Path.cwd())))
        try:
            return stock(paths, *arguments, **options)
        finally:
            _loading.reset(token)

    return load


def _read_text(stock: Callable[..., str]) -> Callable[..., str]:
    def read_text(path: Path, *arguments: Any, **options: Any) -> str:
        loading = _loading.get()
        if loading is None or (inside := loading.in_workspace(path)) is None:
            return stock(path, *arguments, **options)
        content = loading.content(inside)
        if content is None:
            raise FileNotFoundError(f"{path} is not approved, or is outside what the jail shows")
        return TextIOWrapper(BytesIO(content), encoding="utf-8").read()

    return read_text


def _presence(stock: Callable[..., bool]) -> Callable[..., bool]:
    def is_present(path: Path, **options: Any) -> bool:
        loading = _loading.get()
        if loading and path.suffix == ".md" and (inside := loading.in_workspace(path)):
            return loading.content(inside) is not None
        return stock(path, **options)

    return is_present


def _load_extensions(run: Run, stock: Callable[..., object]) -> Callable[..., object]:
    def load(
        paths: TauResourcePaths, *, extra_paths: Sequence[Path] = (), **options: Any
    ) -> object:
        enclosure = run.enclosure
        from_project = options.get("include_project_dir") and paths.cwd is not None
        if enclosure is None or not (from_project or extra_paths):
            return stock(paths, extra_paths=extra_paths, **options)
        jail = enclosure.live_jail()
        exposed = (path.resolve() for path in enclosure.unwritable_host_code())
        if jail and (any(map(jail.view.writes, exposed)) or (from_project and jail.busy())):
            # Nothing in the jail may change this code between the check and the import.
            enclosure.restart_jail()
        if from_project and paths.cwd is not None:
            _require_approved(enclosure, paths.cwd / ".tau" / "extensions")
        # Python would also trust compiled files that lie beside the source.
        before, sys.pycache_prefix = sys.pycache_prefix, str(state_dir() / "compiled")
        try:
            return stock(paths, extra_paths=extra_paths, **options)
        finally:
            sys.pycache_prefix = before

    return load


def _require_approved(enclosure: Enclosure, folder: Path) -> None:
    instructions = _Instructions(enclosure)
    for parent, _, names in os.walk(folder, followlinks=True):
        for path in (Path(parent, name) for name in names if "__pycache__" not in parent):
            if instructions.content(path) != instructions.on_disk(path):
                raise TautError(
                    f"{path} has a change that you have not approved, so the project's extensions"
                    " are not loaded. Run `taut review`."
                )


def _export(stock: Callable[..., Path]) -> Callable[..., Path]:
    def export(entries: object, destination: Path, **options: Any) -> Path:
        destination = destination.absolute()
        folder, links = trace_links(destination.parent)
        for link in links:
            if enclosing_project(Path(link)):
                raise TautError(
                    f"{link} is a link that an agent could have made. Export elsewhere."
                )
        if enclosing_project(Path(folder, destination.name)) is None:
            return stock(entries, destination, **options)
        with TemporaryDirectory() as scratch:
            data = stock(entries, Path(scratch, destination.name), **options).read_bytes()
        _replace_without_links(Path(folder), destination.name, data)
        return destination

    return export


def _replace_without_links(folder: Path, name: str, data: bytes) -> None:
    parent = os.open("/", os.O_PATH)
    try:
        for step in folder.parts[1:]:
            with suppress(FileExistsError):
                os.mkdir(step, dir_fd=parent)
            inner = os.open(step, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
            os.close(parent)
            parent = inner
        draft = f".{name}.{os.urandom(4).hex()}"
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with open(os.open(draft, flags, 0o666, dir_fd=parent), "wb") as file:
            file.write(data)
        os.replace(draft, name, src_dir_fd=parent, dst_dir_fd=parent)
    finally:
        os.close(parent)
