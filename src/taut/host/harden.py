"""Hardens this process: after `harden`, no tau session in it runs unprotected."""

from importlib import import_module

from taut.files import read_small_text
from taut.flow.marker import unmark
from taut.host import resources, tools
from taut.host.enclosure import Enclosure
from taut.host.late_tui import with_tui
from taut.host.run import Run
from taut.host.seams import check_seams, rebind
from taut.host.sessions import Sessions
from taut.policy.layers import Layer

_PROCESS_WIDE = (
    (Layer.VAULT, "credentials"),
    (Layer.PROVIDERS, "providers"),
    (Layer.MASKING, "masking"),
)


def harden(run: Run) -> None:
    check_seams()
    tools.install(run)
    resources.install(run)
    Sessions(run).install()
    for layer, module in _PROCESS_WIDE:
        if layer in run.layers:
            import_module(f"taut.host.{module}").install(run)
    with_tui(lambda: _attach_to_tui(run))


def _attach_to_tui(run: Run) -> None:
    rebind("_git_branch", lambda _: lambda cwd: _branch(run.enclosure_for(cwd)))
    rebind(
        "format_tool_result_block",
        lambda stock: lambda *, content, **rest: stock(content=unmark(content), **rest),
    )


def _branch(enclosure: Enclosure) -> str:
    """tau would run the host's git in the workspace, under the workspace's settings."""
    git_dir = enclosure.workspace.git_dir or enclosure.workspace.root / ".git"
    head = read_small_text(git_dir / "HEAD").strip()
    name = head.removeprefix("ref: refs/heads/")
    return name if name != head and name.isprintable() else "--"
