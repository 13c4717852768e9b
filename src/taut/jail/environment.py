"""The variables that pass into the jail."""

import os
import re
from collections.abc import Mapping

from taut.jail.settings import without_credentials
from taut.jail.system import SYSTEM_PATH
from taut.jail.toolchains import safe_to_show
from taut.jail.view import HOME, View
from taut.paths import within
from taut.policy.schema import Policy

_PLAIN = re.compile(
    r"""LANG | LANGUAGE | LC_[A-Z]+ | TZ | USER | LOGNAME | SHELL | CI | SOURCE_DATE_EPOCH
    | TERM | COLORTERM | NO_COLOR | FORCE_COLOR | CLICOLOR | COLUMNS | LINES | EDITOR | VISUAL
    | PAGER | GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL|DATE) | GIT_(EDITOR|PAGER|TERMINAL_PROMPT)
    | CC | CXX | AR | (C|CXX|CPP|LD|MAKE|RUST|GO)FLAGS | (PKG_CONFIG|LD_LIBRARY|LIBRARY)_PATH
    | CPATH | CMAKE_(PREFIX_PATH|GENERATOR|BUILD_PARALLEL_LEVEL) | (OMP|MKL|OPENBLAS)_NUM_THREADS
    | OPENBLAS_(CORETYPE|L2_SIZE) | CUDA_(HOME|PATH|VISIBLE_DEVICES)
    | VIRTUAL_ENV | CONDA_(PREFIX|DEFAULT_ENV) | (PYENV|RBENV)_VERSION | JAVA_HOME
    | PYTHON(PATH|UTF8|IOENCODING|UNBUFFERED|DONTWRITEBYTECODE|HASHSEED|WARNINGS)
    | NODE_(ENV|PATH|OPTIONS) | RUSTUP_TOOLCHAIN | RUST_(BACKTRACE|LOG) | CARGO_NET_OFFLINE
    | GO(ROOT|PROXY|PRIVATE|NOPROXY|NOSUMDB|SUMDB|TOOLCHAIN) | COREPACK_NPM_REGISTRY
    | PIP_(INDEX_URL|EXTRA_INDEX_URL|FIND_LINKS|NO_INDEX|TRUSTED_HOST|(DEFAULT_)?TIMEOUT
        |DISABLE_PIP_VERSION_CHECK|REQUIRE_(VIRTUALENV|HASHES)|ONLY_BINARY|BREAK_SYSTEM_PACKAGES)
    | UV_(INDEX|DEFAULT_INDEX|INDEX_URL|EXTRA_INDEX_URL|INDEX_STRATEGY|FIND_LINKS|OFFLINE|PYTHON
        |NATIVE_TLS|SYSTEM_CERTS|EXCLUDE_NEWER|HTTP_TIMEOUT|NO_BUILD|PYTHON_DOWNLOADS)
    | (?i:npm_config_(registry|ignore_scripts|offline|strict_ssl))""",
    re.VERBOSE,
)
# These name certificate files, which show too.
_CERTIFICATES = re.compile(
    r"""SSL_CERT_(FILE|DIR) | NIX_SSL_CERT_FILE | (REQUESTS|CURL|AWS)_CA_BUNDLE | PIP_CERT
    | GIT_SSL_CA(INFO|PATH) | NODE_EXTRA_CA_CERTS | CARGO_HTTP_CAINFO | (?i:npm_config_cafile)""",
    re.VERBOSE,
)


def pass_environment(view: View, environ: Mapping[str, str], policy: Policy, root: str) -> None:
    for name, value in environ.items():
        if _PLAIN.fullmatch(name):
            view.env[name] = without_credentials(value, policy)
        elif _CERTIFICATES.fullmatch(name):
            view.env[name] = value
            for path in value.split(":"):
                if safe_to_show(view, path, root):
                    view.include(path)
    installs = [f"{HOME}/{folder}/bin" for folder in (".local", ".cargo", "go")]
    view.env["PATH"] = ":".join([environ.get("PATH") or SYSTEM_PATH, *installs])
    view.env["NPM_CONFIG_PREFIX"] = f"{HOME}/.local"
    # Their checks for a newer version would ask for a host in the middle of offline work.
    view.env |= {"NPM_CONFIG_UPDATE_NOTIFIER": "false", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    # The private cache is on another mount than the workspace, so it cannot be hard-linked.
    view.env["UV_LINK_MODE"] = "copy"
    if os.geteuid() == 0:
        # As root, tar would try to give files to users that the jail does not have.
        view.env["TAR_OPTIONS"] = "--no-same-owner"
    if view.shows("/tmp") or (within(root, "/tmp") and os.path.dirname(root) != "/tmp"):
        # A granted /tmp and the folders above the workspace may be read-only.
        view.env["TMPDIR"] = "/var/tmp"
    view.env |= {name: environ[name] for name in policy.allow_env if name in environ}
