"""Makes tau's four tool factories give tools that run in the jail."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from tau_agent.tools import AgentTool, AgentToolResult
from tau_coding import tools

from taut.host.enclosure import Enclosure
from taut.host.jail_path import JailPath
from taut.host.part import Call
from taut.host.pipeline import JailedExecutor, Signal
from taut.host.run import Run
from taut.host.seams import rebind
from taut.host.shell import run_shell
from taut.jail.jail import Jail

BUILT_IN_TOOLS = ("read", "write", "edit", "bash")
_PRIVATE_NOTE = (
    "[taut] That path is in the jail's own home or scratch space, which only this run sees."
    " The user can share a real path with: --allow-read PATH or --allow-write PATH"
)

# The jail of the file tool that is running, whose logic stays tau's own.
_jail: ContextVar[Jail | None] = ContextVar("jail", default=None)


@dataclass(frozen=True, slots=True)
class _JailedDefinition(tools.ToolDefinition):
    jailed: JailedExecutor

    def to_agent_tool(self) -> AgentTool:
        tool = tools.ToolDefinition.to_agent_tool(self)
        # An extension may have wrapped the executor in a copy of this definition.
        is_ours = getattr(self.executor, "func", None) is self.jailed
        return replace(tool, execute_fn=self.jailed) if is_ours else tool


def install(run: Run) -> None:
    rebind("_path_arg", _jailed_path_argument)
    for name in BUILT_IN_TOOLS:
        rebind(f"create_{name}_tool_definition", partial(_jailed_factory, run))


def _jailed_path_argument(stock: Callable[..., Path]) -> Callable[..., Path | JailPath]:
    def path_argument(arguments: Mapping[str, Any], name: str, *, cwd: Path) -> Path | JailPath:
        jail = _jail.get()
        if jail is None:
            return stock(arguments, name, cwd=cwd)
        typed = tools._str_arg(arguments, name)
        if typed == "~" or typed.startswith("~/"):
            typed = f"{jail.view.home}{typed[1:]}"
        return JailPath(jail, PurePosixPath(cwd, typed))

    return path_argument


def _jailed_factory(
    run: Run, stock: Callable[..., tools.ToolDefinition]
) -> Callable[..., tools.ToolDefinition]:
    def create(*, cwd: str | Path | None = None, **options: Any) -> tools.ToolDefinition:
        folder = Path(cwd or ".").absolute()
        if "read" in stock.__name__ and options.get("operations") is None:
            options["operations"] = replace(
                tools.DEFAULT_READ_OPERATIONS, read_bytes=lambda path: path.read_bytes()
            )
        definition = stock(cwd=folder, **options)
        prefix = (options.get("shell_command_prefix") or "").strip() or None

        async def work(
            enclosure: Enclosure, jail: Jail | None, call: Call, signal: Signal
        ) -> AgentToolResult:
            if jail is None:
                return await definition.executor(call.arguments, signal)
            if definition.name == "bash":
                return await run_shell(enclosure, jail, call, signal, folder, prefix)
            token = _jail.set(jail)
            try:
                result = await definition.executor(call.arguments, signal)
                call.receipt = None if definition.name == "read" else result.text
                if definition.name == "write" and _is_private(call, folder):
                    call.notes.append(_PRIVATE_NOTE)
                return result
            except tools.ToolInputError as error:
                if "not found" in str(error) and _is_private(call, folder):
                    call.notes.append(_PRIVATE_NOTE)
                raise
            finally:
                _jail.reset(token)

        jailed = JailedExecutor(run, definition.name, folder, work)
        values = {field.name: getattr(definition, field.name) for field in fields(definition)}
        values["executor"] = partial(jailed, definition.name)
        return _JailedDefinition(**values, jailed=jailed)

    return create


def _is_private(call: Call, folder: Path) -> bool:
    path: object = tools._path_arg(call.arguments, "path", cwd=folder)
    return isinstance(path, JailPath) and path.is_private
