"""Shows the user's toolchains read-only, without the folders around them, which hold tokens."""

import os
from collections.abc import Mapping
from contextlib import suppress
from glob import escape, glob

from taut.jail.view import HOME, View
from taut.paths import trace_links, within

# The variable that names a version manager's folder, its place in home, and what of it shows.
_MANAGERS = (
    ("PYENV_ROOT", ".pyenv", ("",)),
    ("RUSTUP_HOME", ".rustup", ("",)),
    ("RBENV_ROOT", ".rbenv", ("",)),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", ("",)),
    ("NVM_DIR", ".nvm", ("versions", "alias", "nvm.sh")),
    ("VOLTA_HOME", ".volta", ("bin", "tools")),
    ("ASDF_DATA_DIR", ".asdf", ("bin", "lib", "installs", "plugins", "shims")),
    ("MISE_DATA_DIR", ".local/share/mise", ("installs", "plugins", "shims")),
    ("SDKMAN_DIR", ".sdkman", ("candidates",)),
    ("PLAYWRIGHT_BROWSERS_PATH", ".cache/ms-playwright", ("",)),
)
# A file that marks an installation, and the parts beside its `bin` that programs there need.
_INSTALLATIONS = {
    "pyvenv.cfg": ("bin", "lib", "lib64", "include", "pyvenv.cfg"),
    "conda-meta": ("bin", "lib", "libexec", "include", "share", "ssl", "conda-meta"),
    "lib/node_modules": ("lib/node_modules", "include/node"),
    "lib/modules": ("bin", "lib", "conf", "include", "jmods", "release"),
    "pkg/tool": ("bin", "pkg", "src", "lib", "api", "go.env", "VERSION"),
}
_DISTRIBUTION_FOLDERS = ("/usr/bin", "/usr/sbin", "/bin", "/sbin")


def show_toolchains(view: View, environ: Mapping[str, str], workspace: str) -> None:
    """Call it once the writable folders are in the view: links in those are never followed."""
    home = os.path.expanduser("~")
    for variable, default, parts in _MANAGERS:
        folder = environ.get(variable) or os.path.join(home, default)
        if os.path.isdir(folder) and safe_to_show(view, folder, workspace):
            view.env[variable] = folder
            for part in parts:
                view.include(os.path.join(folder, part))
    for packages in glob(f"{escape(home)}/.local/lib/python3*/site-packages"):
        view.include(packages)
        # New user-level installs go to the private home; the user's own stay importable.
        view.put(f"{HOME}{packages[len(home) :]}/user.pth", os.fsencode(packages), writable=True)
    if environ.get("JAVA_HOME") and safe_to_show(view, environ["JAVA_HOME"], workspace):
        _show_installation(view, environ["JAVA_HOME"])
    for folder in dict.fromkeys(environ.get("PATH", "").split(":")):
        if folder not in _DISTRIBUTION_FOLDERS and safe_to_show(view, folder, workspace):
            _show_path_folder(view, folder, workspace)
    for venv in {f"{workspace}/.venv", f"{workspace}/venv", environ.get("VIRTUAL_ENV", "")} - {""}:
        _show_workspace_python(view, f"{venv}/bin/python")


def safe_to_show(view: View, path: str, workspace: str) -> bool:
    """Not home or above, not a shared scratch folder, and not reached through a jail's writes."""
    real, links = trace_links(path)
    return (
        path.startswith("/")
        and not within(os.path.realpath(os.path.expanduser("~")), real)
        and not within(workspace, real)
        and not any(within(real, kernel) for kernel in ("/proc", "/dev"))
        and view.mounts.get(real, ("",))[0] != "private"
        and not any(view.writes(step) or within(step, workspace) for step in (real, *links))
    )


def _show_path_folder(view: View, folder: str, workspace: str) -> None:
    if not os.path.isdir(folder):
        return
    view.include(folder)
    _show_installation(view, os.path.dirname(os.path.realpath(folder)))
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink() and entry.is_file() and os.access(entry, os.X_OK):
                # Most links lead to a neighbour, or into what already shows.
                target = os.readlink(entry)
                if "/" in target and safe_to_show(view, entry.path, workspace):
                    show_program(view, entry.path)


def show_program(view: View, path: str) -> None:
    real, links = trace_links(path)
    fresh = [step for step in (*links, real) if not view.shows(step)]
    if not fresh:
        return
    packages, found, _ = real.partition("/node_modules/")
    if found:
        view.include(f"{packages}/node_modules")
    for step in fresh:
        if os.path.basename(os.path.dirname(step)) == "bin":
            _show_installation(view, os.path.dirname(os.path.dirname(step)))
    view.include(path)


def _show_installation(view: View, prefix: str) -> None:
    show_python_prefix(view, prefix)
    for marker, parts in _INSTALLATIONS.items():
        if os.path.exists(f"{prefix}/{marker}"):
            for part in parts:
                view.include(f"{prefix}/{part}")
            if marker == "pyvenv.cfg":
                _show_workspace_python(view, f"{prefix}/bin/python")


def show_python_prefix(view: View, prefix: str) -> bool:
    if not glob(f"{escape(prefix)}/lib*/p*3*/os.py"):
        return False
    for part in ("bin", "lib", "lib64", "include"):
        view.include(f"{prefix}/{part}")
    return True


def _show_workspace_python(view: View, python: str) -> None:
    """With its interpreter hidden, `uv run` deletes a venv. The agent may have made the link."""
    real, links = trace_links(python)
    prefix = os.path.dirname(os.path.dirname(real))
    if os.path.isfile(real) and not view.writes(prefix) and show_python_prefix(view, prefix):
        for link, target in links.items():
            view.link(link, target)
