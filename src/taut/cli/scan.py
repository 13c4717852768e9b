"""`taut scan`: find planted instructions in files."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from taut.errors import TautError
from taut.text import plural, printable

if TYPE_CHECKING:
    from taut.detect.detector import Finding


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="taut scan",
        description="Find text that tries to instruct an AI reader. Exits 1 on findings, and 2 if "
        "a path cannot be read. A clean scan does not prove a repository safe.",
    )
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="files, folders, or - for stdin (default: .)"
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print one JSON object a finding")
    form.add_argument("--sarif", action="store_true", help="print SARIF, for code scanning")
    parser.add_argument("--no-ignore", action="store_true", help="also scan what git ignores")
    options = parser.parse_intermixed_args(arguments)
    for path in options.paths:
        if path != "-" and not os.path.exists(path):
            raise TautError(f"{path} does not exist. Name a file or a folder.")

    scan = _Scan(ignore=not options.no_ignore)
    found = scan.findings(options.paths or ["."])
    if options.sarif:
        _print_sarif(found)
    for path, finding in found:
        print(_as_json(path, finding) if options.json else _as_line(path, finding))
    sys.stdout.flush()
    print(scan.summary(), file=sys.stderr)
    return 2 if scan.unreadable else 1 if scan.found else 0


class _Scan:
    def __init__(self, *, ignore: bool) -> None:
        self._ignore = ignore
        self.scanned = self.binary = self.unreadable = self.found = 0

    def findings(self, paths: list[str]) -> Iterator[tuple[str, "Finding"]]:
        from taut.detect.files import scan_file
        from taut.detect.targets import is_instruction_file

        for path in self._files(paths):
            try:
                with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
                    findings = scan_file(file, for_ai=is_instruction_file(path))
            except OSError as error:
                self._report(error)
                continue
            if findings is None:
                self.binary += 1
                continue
            self.scanned += 1
            self.found += len(findings)
            yield from ((path, finding) for finding in findings)

    def summary(self) -> str:
        skipped = {"binary": self.binary, "unreadable": self.unreadable}
        notes = "".join(f"; {count} {why}, not scanned" for why, count in skipped.items() if count)
        return f"{plural(self.found, 'finding')} in {plural(self.scanned, 'file')}{notes}"

    def _files(self, paths: list[str]) -> Iterator[str]:
        from taut.detect.files import walk

        seen = set()
        for path in paths:
            is_folder = path != "-" and os.path.isdir(path)
            found = walk(path, ignore=self._ignore, on_error=self._report) if is_folder else [path]
            for file in found:
                if (absolute := os.path.abspath(file)) not in seen:
                    seen.add(absolute)
                    yield file if file == "./-" else file.removeprefix("./")

    def _report(self, error: OSError) -> None:
        self.unreadable += 1
        print(printable(f"taut: cannot read {error.filename}: {error.strerror}"), file=sys.stderr)


def _as_line(path: str, finding: "Finding") -> str:
    return printable(f"{path}:{finding.line}: {finding.rule}: {finding.reason}: {finding.excerpt}")


def _as_json(path: str, finding: "Finding") -> str:
    names = ("line", "rule", "reason", "score", "disguise", "excerpt")
    return json.dumps({"path": path} | {name: getattr(finding, name) for name in names})


def _print_sarif(found: Iterator[tuple[str, "Finding"]]) -> None:
    from taut.detect.grammar import REASONS
    from taut.reports.sarif import Alert, sarif_log

    alerts = (
        Alert(finding.rule, f"This text {finding.reason}: {finding.excerpt}", path, finding.line)
        for path, finding in found
    )
    rules = {rule: f"Text that {reason}" for rule, reason in REASONS.items()}
    print(json.dumps(sarif_log(rules, alerts), indent=2))
