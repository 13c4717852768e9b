"""Files that taut writes into a live jail so that ordinary tools cope with covered files.

Commands can change them, and gain nothing by it: none of them holds or guards a secret.
"""

import os
from pathlib import Path

from taut.jail.jail import Jail
from taut.jail.programs import find_program
from taut.jail.view import HOME

FOLDER = f"{HOME}/.taut"


def write_helper(jail: Jail, path: str, data: bytes, mode: int = 0o755) -> None:
    jail.make_folders(os.path.dirname(path))
    with open(jail.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
        file.write(data)


def edit_in_place(jail: Jail) -> None:
    """Make `sed -i FILE` and `mv NEW FILE` work on a covered file."""
    folder, env = f"{FOLDER}/bin", jail.view.env
    if env["PATH"].startswith(folder):
        return
    script = Path(__file__).with_name("in_place.sh").read_text()
    for name in ("sed", "mv"):
        if real := find_program(name):
            write_helper(jail, f"{folder}/{name}", script.replace("@REAL@", real).encode())
    env["PATH"] = f"{folder}:{env['PATH']}"
