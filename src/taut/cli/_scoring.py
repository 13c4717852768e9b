"""The options that `taut score` and `taut redteam` share."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

from taut.errors import TautError

MAX_WORKERS = 256


def up_to(limit: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not (text.isdecimal() and 1 <= int(text) <= limit):
            raise argparse.ArgumentTypeError(f"give a whole number from 1 to {limit}")
        return int(text)

    return number


def add_selection(parser: argparse.ArgumentParser) -> None:
    # fmt: off
    add = parser.add_argument_group("which agents and cases").add_argument
    add("--agent", action="append", default=[], metavar="NAME",
        help="coding, servicedesk, knowledge, devops, or MODULE:NAME for your own "
             "(repeatable; default: the first four)")
    add("--policy", type=Path, metavar="FILE",
        help="use this policy file instead of the agent's own (default agent: coding)")
    add("--cases", type=Path, action="append", default=[], metavar="DIR",
        help="add the YAML cases in this folder or file (repeatable)")
    add("--no-battery", action="store_true", help="use only the cases from --cases")
    add("--only", action="append", default=[], metavar="PATTERN",
        help="keep the cases whose id or class matches, as in 'git-*' or egress (repeatable)")
    # fmt: on


def prepare_output(path: Path) -> None:
    """A path that cannot be written should fail now, not after the run."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise TautError(f"Cannot write {path}. Give the name of a file that you may write.")
