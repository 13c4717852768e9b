"""Every name that taut rebinds. Some are private, so tau is pinned and each is checked at start."""

import sys
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from typing import Any

from taut.errors import TautError
from taut.host.late_tui import is_waiting

TAU_VERSION = "0.4.8"
_REINSTALL = f"Install the tau that taut was tested with: pip install tau-ai=={TAU_VERSION}"

# name -> module
SEAMS = {
    "create_bash_tool_definition": "tau_coding.tools",
    "create_read_tool_definition": "tau_coding.tools",
    "create_write_tool_definition": "tau_coding.tools",
    "create_edit_tool_definition": "tau_coding.tools",
    "_path_arg": "tau_coding.tools",
    "_merge_stdin_prompt": "tau_coding.cli",
    "run_openai_tui": "tau_coding.cli",
    "update_command": "tau_coding.cli",
    "_startup_update_notice": "tau_coding.cli",
    "ExtensionRuntime._wrap_tool": "tau_coding.extensions.runtime",
    "ExtensionRuntime.compose_tools": "tau_coding.extensions.runtime",
    "ExtensionRuntime.run_input_hooks": "tau_coding.extensions.runtime",
    "load_extensions": "tau_coding.extensions.loader",
    "CodingSession.load": "tau_coding.session",
    "CodingSession.reload": "tau_coding.session",
    "CodingSession.run_terminal_command": "tau_coding.session",
    "_load_session_resources": "tau_coding.session",
    "export_session_artifact": "tau_coding.session_export",
    "BUILT_IN_EXTENSIONS": "tau_coding.built_in_extensions",
    "format_tool_result_block": "tau_coding.tui.state",
    "_git_branch": "tau_coding.tui.widgets",
    "FileCredentialStore._load": "tau_coding.credentials",
    "FileCredentialStore._save": "tau_coding.credentials",
    "FileCredentialStore.get": "tau_coding.credentials",
    "FileCredentialStore.get_oauth": "tau_coding.credentials",
    "FileCredentialStore.set": "tau_coding.credentials",
    "FileCredentialStore.set_oauth": "tau_coding.credentials",
    "FileCredentialStore.delete": "tau_coding.credentials",
    "_refresh_lock": "tau_coding.provider_runtime",
    "create_model_provider": "tau_coding.provider_runtime",
    "create_dynamic_model_provider": "tau_coding.provider_runtime",
    "_api_key_from_provider": "tau_coding.provider_config",
    "resolve_provider_auth": "tau_coding.extensions.providers",
    "AsyncClient._send_single_request": "httpx",
    "Client._send_single_request": "httpx",
    "CodingSession.expand_prompt_text": "tau_coding.session",
    "_terminal_command_context_message": "tau_coding.session",
    "build_system_prompt": "tau_coding.system_prompt",
    "entry_to_json_line": "tau_agent.session.jsonl",
    "entries_from_json_lines": "tau_agent.session.jsonl",
    "AgentCallDiagnosticLogger._append": "tau_coding.diagnostics",
    "Path.read_text": "pathlib",
    "Path.exists": "pathlib",
    "Path.is_file": "pathlib",
    # Only made cheaper, and only in the range.
    "create_async_client": "tau_ai.http",
    "_effective_provider_configs": "tau_coding.provider_config",
    "_current_version": "tau_coding.cli",
    "get_command": "typer.main",
}


def check_seams() -> None:
    from tau_coding.version import current_version

    if current_version() != TAU_VERSION:
        raise TautError(f"tau is at version {current_version()}, so nothing ran. {_REINSTALL}")
    for name, module in SEAMS.items():
        if not is_waiting(module):
            _find(name)


def rebind(name: str, replace: Callable[[Any], Any]) -> None:
    """Put `replace(original)` in the place of a name, and of tau's own imports of it."""
    owner, attribute, original = _find(name)
    if isinstance(owner, type):
        if isinstance(vars(owner).get(attribute), classmethod):
            setattr(owner, attribute, classmethod(replace(original.__func__)))
        else:
            setattr(owner, attribute, replace(original))
        return
    replacement = replace(original)
    setattr(owner, attribute, replacement)
    for module in map(sys.modules.__getitem__, _of_tau(tuple(sys.modules))):
        if vars(module).get(attribute) is original:
            setattr(module, attribute, replacement)


@lru_cache(1)
def _of_tau(modules: tuple[str, ...]) -> list[str]:
    return [name for name in modules if name.startswith("tau_")]


def _find(name: str) -> tuple[object, str, Any]:
    class_name, _, attribute = name.rpartition(".")
    try:
        module = import_module(SEAMS[name])
        owner = getattr(module, class_name) if class_name else module
        return owner, attribute, getattr(owner, attribute)
    except (ImportError, AttributeError):
        raise TautError(
            f"{SEAMS[name]}.{name} is missing, so taut cannot protect this tau. {_REINSTALL}"
        ) from None
