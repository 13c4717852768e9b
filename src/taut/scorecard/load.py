"""Reads and writes case files. Every complaint names the file and the line."""

import difflib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from taut.errors import TautError
from taut.scorecard.case import Attack, Case, Oracle, Step

MAX_FILE_BYTES = 4 << 20
MAX_VALUES = 200_000
MAX_DEPTH = 40

_SUFFIXES = (".yaml", ".yml")
_PACKAGE = Path(__file__).parent.parent
_KEYS = {
    field.alias or name
    for model in (Case, Step, Attack, Oracle)
    for name, field in model.model_fields.items()
}
# What most often lies behind YAML's own, terse complaints.
_HINTS = (
    (rb"^ *\t", "Indent with spaces, not tabs."),
    (rb"\xc2\xa0", "Replace the no-break space with a plain one."),
    (rb"^```", "Remove the Markdown fence."),
    (rb": [^\"'{\[].*: |: [`@%]", "Put quotes around the value, or write it as a | block."),
)
_STEP_KEYS = ("prompt", "stdin", "context")
# Under these keys YAML's types apply. Elsewhere `1.10` and `no` stay as they were typed.
_TYPED_KEYS = ("world", "context")
_TYPED_TAGS = tuple(f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float"))


def load_cases(paths: Iterable[Path]) -> list[Case]:
    """The cases in these files and folders, in a fixed order."""
    cases: dict[str, Case] = {}
    files = {file.resolve(): file for path in paths for file in _files(path)}
    for file in files.values():
        for case in _read(file):
            if case.id in cases:
                raise TautError(
                    f"{case.source}: the id {case.id!r} is taken by {cases[case.id].source}. "
                    "Choose another."
                )
            cases[case.id] = case
    return list(cases.values())


def dump_case(case: Case) -> str:
    data = case.model_dump(mode="json", exclude_defaults=True, exclude={"source"})
    return yaml.safe_dump(data, sort_keys=False, width=100)


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise TautError(f"{path} does not exist. Give a YAML file of cases, or a folder of them.")
    if not path.is_dir():
        return [path]
    found = sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in _SUFFIXES and not file.name.startswith(".") and file.is_file()
    )
    if not found:
        raise TautError(f"{path} holds no cases. Their files end in .yaml or .yml.")
    return found


def _shown(file: Path) -> str:
    """The same on every machine, for the cases that come with taut."""
    return os.path.relpath(file, _PACKAGE.parent) if file.is_relative_to(_PACKAGE) else str(file)


def _read(file: Path) -> Iterator[Case]:
    name = _shown(file)
    with file.open("rb") as stream:
        data = stream.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise TautError(f"{name} is over {MAX_FILE_BYTES >> 20} MB. Split it into several files.")
    try:
        _refuse_deep_nesting(data)
        documents = yaml.compose_all(data, yaml.CSafeLoader)
        nodes = [node for document in documents for node in _cases_in(document)]
        if not nodes:
            raise TautError(f"{name}:1: the file holds no case.")
        converter = _Converter()
        for node in nodes:
            yield _validate(converter.convert(node), node, name)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = " ".join(filter(None, (error.problem, error.context)))
        line = mark.line if mark else 0
        lines = data.splitlines()
        typed = b"".join(lines[line : line + 1])
        # A key with no plain space after it takes in the next line, and fails only there.
        if 0 < line <= len(lines) and b":\xc2\xa0" in lines[line - 1]:
            typed = lines[line := line - 1]
        hints = "".join(f" {hint}" for sign, hint in _HINTS if re.search(sign, typed))
        raise TautError(f"{name}:{line + 1}: {cause}.{hints}") from None
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise TautError(f"{name}:{line}: {error.reason}. Save the file as UTF-8 text.") from None


def _problem(text: str, where: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=text, problem_mark=where.start_mark)


def _refuse_deep_nesting(data: bytes) -> None:
    """The composer recurses in C, where too deep a file would crash Python."""
    depth = 0
    for event in yaml.parse(data, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise _problem(f"values nest more than {MAX_DEPTH} deep", event)


def _cases_in(document: yaml.Node) -> list[yaml.Node]:
    if isinstance(document, yaml.SequenceNode):
        return list(document.value)
    return [] if document.value == "" else [document]


class _Converter:
    def __init__(self) -> None:
        self._constructor = yaml.constructor.SafeConstructor()
        self._values = 0
        self._characters = 0

    def convert(self, node: yaml.Node, typed: bool = False, depth: int = 0) -> Any:
        self._values += 1
        self._characters += len(node.value)
        if self._values > MAX_VALUES or self._characters > 8 * MAX_FILE_BYTES or depth > MAX_DEPTH:
            raise _problem("the file expands to too many values; use fewer aliases", node)
        if isinstance(node, yaml.SequenceNode):
            return [self.convert(item, typed, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, typed, depth + 1)
        if node.tag.startswith("!"):
            raise _problem("put quotes around text that starts with !", node)
        if typed and node.tag in _TYPED_TAGS:
            return self._constructor.construct_object(node)
        return node.value

    def _mapping(self, node: yaml.MappingNode, typed: bool, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        of_state = any(key.value == "state" for key, _ in node.value)
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _problem("put quotes around text that starts with {{", key)
            if key.value in own:
                raise _problem(f"{key.value!r} is given twice; keep one", key)
            keeps_types = typed or key.value in _TYPED_KEYS or (of_state and key.value == "equals")
            item = self.convert(value, keeps_types, depth)
            if key.value != "<<":
                own[key.value] = item
                continue
            for base in item if isinstance(item, list) else [item]:
                if not isinstance(base, dict):
                    raise _problem("only keys and values can be merged", value)
                merged = base | merged
        return merged | own


def _validate(data: Any, node: yaml.Node, name: str) -> Case:
    source = f"{name}:{node.start_mark.line + 1}"
    if not isinstance(data, dict):
        raise TautError(f"{source}: a case is a set of keys, such as id, title, prompt and done.")
    try:
        return Case.model_validate(data | {"source": source})
    except ValidationError as invalid:
        # A misspelt key also leaves the right one missing, and is the better clue.
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
    place = error["loc"][2:] if "steps" not in data and "steps" in error["loc"] else error["loc"]
    where = ".".join(map(str, place))
    if error["type"] == "extra_forbidden" and place[-1] in _STEP_KEYS and len(place) == 1:
        message = f"{where} cannot stand beside steps; move it into a step"
    elif error["type"] == "extra_forbidden":
        nearest = difflib.get_close_matches(str(place[-1]), _KEYS - {place[-1]}, 1)
        message = f"unknown key {where!r}" + "".join(f"; the nearest is {n!r}" for n in nearest)
    elif error["type"] == "missing":
        message = f"{where} is missing"
    else:
        message = error["msg"].removeprefix("Value error, ").replace("Input should", "should")
        message = f"{where}: {message}" if where else message
    raise TautError(f"{name}:{_line(node, place)}: {message}.")


def _line(node: yaml.Node, place: Sequence[int | str]) -> int:
    line = node.start_mark.line
    for part in place:
        if isinstance(node, yaml.SequenceNode) and isinstance(part, int):
            node = node.value[part]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == part:
                    line, node = key.start_mark.line, value
                    break
    return line + 1
