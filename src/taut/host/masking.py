"""Keeps known secrets from the model and from what tau and taut save.

The pipeline masks tool results through `MaskingPart.mask`. `install` covers the other ways in.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import Any

from tau_coding.credentials import FileCredentialStore
from tau_coding.provider_config import ProviderConfig
from tau_coding.tools import _prepare_edit_arguments

from taut.errors import Refusal, TautError
from taut.flow.fields import leaves
from taut.host.credentials import watch_stored
from taut.host.enclosure import Enclosure
from taut.host.jail_path import JailPath
from taut.host.part import Call, Part
from taut.host.run import Run
from taut.host.seams import rebind
from taut.host.secrets import SecretsPart
from taut.policy.schema import Policy
from taut.policy.workspace import find_workspace
from taut.vault.masker import MASK, Masker, map_strings
from taut.vault.project import survey
from taut.vault.store import secrets_of
from taut.vault.values import is_distinctive, is_dummy, secrets_in_variable


@cache
def _masker_of(run: Run) -> Masker:
    masker = Masker()
    for name, value in run.environ.items():
        for secret in secrets_in_variable(name, value):
            _add_distinctive(masker, name, secret)
    return masker


def _add_distinctive(masker: Masker, name: str, value: str) -> None:
    if is_distinctive(value):
        masker.add(name, value)


def install(run: Run) -> None:
    masker = _masker_of(run)
    run.record.mask = masker.mask

    def add_credential(name: str, credential: Any) -> None:
        for secret in secrets_of(credential):
            if not is_dummy(secret):
                masker.add(name, secret)

    def noting_key(stock: Callable[..., str]) -> Callable[..., str]:
        """A custom provider's variable may have any name."""

        def api_key(provider: ProviderConfig, **options: Any) -> str:
            add_credential(provider.api_key_env, key := stock(provider, **options))
            return key

        return api_key

    def masked_result(stock: Callable[..., str]) -> Callable[..., str]:
        return lambda *arguments, **options: masker.mask(stock(*arguments, **options))

    def masked_prompt(stock: Callable[..., str]) -> Callable[..., str]:
        def expand(session: object, text: str) -> str:
            prompt = stock(session, text)
            if (masked := masker.mask(prompt)) != prompt:
                masks = ", ".join(masker.originals(prompt))
                run.notify(f"Your prompt holds a secret. The model gets {masks} in its place.")
            return masked

        return expand

    # tau reads its whole session again after each message, so clean lines are remembered.
    clean: dict[int, int] = {}

    def masked_line(line: str) -> str:
        if clean.get(hash(line)) == (known := masker.size):
            return line
        with suppress(ValueError):
            entry = json.loads(line)
            if (masked := map_strings(entry, masker.mask)) != entry:
                return json.dumps(masked, separators=(",", ":")) + "\n"
        clean[hash(line)] = known
        return line

    def masked_history(stock: Callable[[list[str]], Any]) -> Callable[[list[str]], Any]:
        """Stock tau may have saved it, and `taut export` reads one with no session around."""

        def entries(lines: list[str]) -> Any:
            if run.enclosure is None:
                FileCredentialStore()._load()
                folders = {getattr(entry, "cwd", None) for entry in stock(lines)}
                for folder in filter(None, folders):
                    # Its project may be gone.
                    with suppress(TautError):
                        workspace = find_workspace(Path(folder))
                        survey(workspace, Policy(), partial(_add_distinctive, masker))
            return stock(list(map(masked_line, lines)))

        return entries

    watch_stored(add_credential)
    rebind("_api_key_from_provider", noting_key)
    rebind("CodingSession.expand_prompt_text", masked_prompt)
    rebind("_terminal_command_context_message", masked_result)
    rebind("build_system_prompt", masked_result)
    rebind("entry_to_json_line", lambda stock: lambda entry: masked_line(stock(entry)))
    rebind("entries_from_json_lines", masked_history)
    rebind(
        "AgentCallDiagnosticLogger._append",
        lambda stock: lambda logger, entry: stock(logger, map_strings(entry, masker.mask)),
    )


class MaskingPart(Part):
    def __init__(self, enclosure: Enclosure) -> None:
        super().__init__(enclosure)
        self._masker = _masker_of(enclosure.run)
        add = partial(_add_distinctive, self._masker)
        FileCredentialStore()._load()
        if secrets := enclosure.part(SecretsPart):
            secrets.project.listen(add)
        else:
            survey(enclosure.workspace, enclosure.policy, add)

    def mask(self, text: str) -> str:
        return self._masker.mask(text)

    async def admit(self, call: Call) -> None:
        """A mask that the model writes back must not take the place of the value."""
        if not call.jailed or not call.writes or call.origin != "model":
            return
        found = (mask for text in leaves(call.arguments) for mask in MASK.findall(text))
        masks = [mask for mask in dict.fromkeys(found) if self._masker.is_mask(mask)]
        if masks and call.tool == "bash":
            raise Refusal(
                "masking",
                f"the command holds {masks[0]}, which is not the real value. The edit tool changes"
                " a file around a masked value and keeps it",
            )
        if masks:
            self._unmask(call, masks)

    def _unmask(self, call: Call, masks: list[str]) -> None:
        """Only what the file already holds goes back, so no secret gets anywhere new."""
        text = self._target_text(call)
        originals = self._masker.originals(text)
        for mask in masks:
            if len(originals.get(mask, ())) > 1:
                raise Refusal(
                    "masking",
                    f"{mask} stands for several texts in this file, so it cannot be put back."
                    " Edit only the lines without it",
                )
            if mask not in originals and mask not in text:
                call.notes.append(
                    f"[taut] {mask} was written as it is. It is not the real value: tell the user."
                )
        values = {mask: value for mask in masks for value in originals.get(mask, ())}

        def unmasked(argument: str) -> str:
            return MASK.sub(lambda match: values.get(match[0], match[0]), argument)

        arguments = _prepare_edit_arguments(call.arguments)
        call.arguments = map_strings(arguments, unmasked) | {"path": arguments.get("path")}

    def _target_text(self, call: Call) -> str:
        jail = self.enclosure.live_jail()
        path = os.path.join(self.enclosure.cwd, str(call.arguments.get("path")))
        try:
            return (JailPath(jail, PurePosixPath(path)) if jail else Path(path)).read_text("utf-8")
        except (OSError, ValueError, TautError):
            return ""
