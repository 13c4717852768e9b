"""Which files may hold secrets, and where in their text the secrets are.

Text is the file's bytes as Latin-1, so that lengths are kept and any file survives a round trip.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from taut.vault.values import password_spans, secret_spans

# A file with more is hidden whole.
MAX_SECRETS = 1000

_DOTENV_NAME = re.compile(
    r"#?\.+env(?:rc)?(?:[._~#-].*)?|.+\.env(?:[.~](?:local|bak|old|orig)?)?|\.flaskenv|\.dev\.vars.*"
)
# Other tools' files of names and values, which are read the same way.
_SETTINGS_NAMES = frozenset(
    {".npmrc", ".yarnrc.yml", ".pypirc", ".netrc", ".pgpass", ".git-credentials"}
    | {"credentials", "credentials.toml", "secrets.toml", ".secrets.toml", ".secrets"}
)
_EXAMPLE_NAME = re.compile(r"example|sample|templ|tmpl|\.tpl|\.dist|schema|skel")
_SOURCE_NAME = re.compile(r".*\.(?:[cm]?[jt]sx?|py|rb|php|go|rs|md|html|json|ya?ml|toml)")
_KEY_SUFFIXES = frozenset(
    {"pem", "key", "p8", "pk8", "ppk", "asc", "priv", "p12", "pfx", "jks", "keystore"}
)
_KEYSTORE_NAME = re.compile(r".*\.(?:p12|pfx|jks|keystore|pk8|key)")
_DATA_SUFFIXES = frozenset({"", "json", "txt", "yaml", "yml", "bak", "old"})
_KEY_HINT = re.compile(
    r"key|secret|cred|cert|priv|ssh|ssl|tls|deploy|account|firebase|id_|rsa|dsa|25519|\.pem"
)
_FIXTURE_FOLDER = re.compile(
    r"(?:^|/)(?:_*(?:test(?:s|ing|suite)?|specs?|examples?|samples?|mocks?|e2e|demos?)_*"
    r"|[^/]*[-_.]tests?|test[-_]?(?:keys|certs|ca|files|resources|assets|utils))/",
    re.IGNORECASE,
)
_DATA_FOLDER = re.compile(r"(?:^|/)(?:[^/]*fixtures?_*|test[-_]?data)/", re.IGNORECASE)
_FIXTURE_NAME = re.compile(
    r"(?:^|[-_.])(?:test(?:ing)?|ci|e2e|fake|dummy|mock|debug|defaults?|localhost|snakeoil)"
    r"(?:[-_.]|$)"
)

_ASSIGNMENT = re.compile(
    r"""^(?:\xef\xbb\xbf)?[ \t]*(?:(?P<comment>\#)[\# \t]*)?(?:(?:export|set)[ \t]+)?
    (?://\S{1,256}?/:)?(?P<name>[A-Za-z_][\w.-]*)[ \t]*(?:=|:[ \t])[ \t]*
    (?:(?P<quote>"{3}|["'`])
        (?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n]|(?(comment)(?!)|\n)))*+)(?P=quote)
        (?=[ \t;]*(?:[\#\r\n]|\Z))
      |(?P<bare>(?:[^\s]|[ \t]++(?![\#\r\n]|\Z))*+))""",
    re.MULTILINE | re.VERBOSE | re.ASCII,
)
# As .netrc and .pgpass have them.
_LISTED_PASSWORD = re.compile(
    r"(?:^[ \t]*+|\b(?:login|machine) \S++[ \t]+)password[ \t]+(\S{4,})"
    r"|^[^:\s#]++:(?:\d++|\*):[^:\n]*+:[^:\n]*+:([^\r\n]{4,})",
    re.MULTILINE | re.ASCII,
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn])*+"
    r"(?:(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*+(?:\s|\\[rn])*+)*+"
    r"(?P<body>(?:[A-Za-z0-9+/=\s]|\\[rn/]){16,}+)"
    r"|^Private-Lines: \d+\s+(?P<putty>(?:[A-Za-z0-9+/=]++\r?\n)++)"
    r"|^(?P<age>AGE-SECRET-KEY-1\w+)",
    re.MULTILINE | re.ASCII,
)
_LONE_TOKEN = re.compile(r"\s*([\w+/=.-]{16,})\s*", re.ASCII)
_WORD = re.compile(r"[\w+/=.-]{16,}", re.ASCII)
# The patterns for git's settings are compiled on first use.
_GIT_SETTINGS = r"(?s).*/\.git/(?:(?:modules|worktrees)/.+/)?config(?:\.worktree)?"
_GIT_SECRET = (
    # CI checkouts write `extraheader = AUTHORIZATION: basic TOKEN`.
    r'(?im)\bextraheader[ \t]*=.{0,200}?(?:auth|token|key|cookie)[\w-]*:(?: *\w+ )? *([^\s"]+)'
    r'|(?:token|password|secret|apikey|smtppass|\bpass)[ \t]*=[ \t]*"?(?!\$)([^\s"#;]{8,})'
)
_GIT_USER = r"https?://([^/\s:@]{16,256})[:@]"
# DER, which includes PKCS#12; Java's keystore; and the swap file of a `.env` that Vim has open.
_KEYSTORE_MAGIC = ("\x30\x81", "\x30\x82", "\x30\x80", "\xfe\xed\xfe\xed", "b0VIM")


class Kind(Enum):
    DOTENV = auto()
    KEY = auto()
    # Named `.key`, `.p12` or the like: may also be binary, or a bare token.
    KEYSTORE = auto()
    # Nothing in its name says so, but a key may be in it. Those that have one become KEY.
    DATA = auto()
    # A repository's own settings.
    GIT = auto()


class Secret(NamedTuple):
    name: str
    start: int
    end: int
    # A key's body, whose line breaks are layout.
    wrapped: bool = False


def kind_of_path(path: str) -> Kind | None:
    """What a workspace file may be, by its relative path alone. Runs for every file."""
    folder, _, name = path.lower().rpartition("/")
    stem, _, suffix = name.rpartition(".")
    if ("env" in name or "vars" in name) and _DOTENV_NAME.fullmatch(name):
        if _EXAMPLE_NAME.search(name):
            return None
        if len(suffix) == 3 and suffix.startswith("sw"):
            return Kind.KEYSTORE
        if not _SOURCE_NAME.fullmatch(name):
            return Kind.DOTENV
    if name in _SETTINGS_NAMES or suffix == "tfvars":
        return None if _EXAMPLE_NAME.search(name) else Kind.DOTENV
    if suffix in _KEY_SUFFIXES:
        return Kind.KEYSTORE if _KEYSTORE_NAME.fullmatch(name) else Kind.KEY
    if stem and suffix not in _DATA_SUFFIXES:
        return None
    return Kind.KEY if _KEY_HINT.search(name) or _suggests_keys(folder) else Kind.DATA


def is_git_settings(path: str) -> bool:
    return path.endswith(("config", ".worktree")) and bool(re.fullmatch(_GIT_SETTINGS, path))


@lru_cache(maxsize=256)
def _suggests_keys(folder: str) -> bool:
    return _KEY_HINT.search(folder.rpartition("/")[2]) is not None


def has_private_key(text: str) -> bool:
    return any(_private_keys(text))


def is_fixture(path: str, kind: Kind, *, committed: bool) -> bool:
    """Whether a file's place says that its secrets are fake. A commit lowers the bar."""
    # No project ships a repository's own settings, so a token there is this user's.
    if kind is Kind.GIT:
        return False
    name = path.rpartition("/")[2].lower()
    if committed and (_FIXTURE_NAME.search(name) or _EXAMPLE_NAME.search(name)):
        return True
    # A `tests/.env` that nobody committed tends to hold the real key for integration tests.
    if (committed or kind is not Kind.DOTENV) and _FIXTURE_FOLDER.search(path):
        return True
    return _DATA_FOLDER.search(path) is not None


def find_secrets(text: str, kind: Kind) -> list[Secret]:
    """In order, and without overlaps."""
    found = list(_private_keys(text))
    if kind is Kind.DOTENV and "\0" in text:
        # UTF-16, as Windows PowerShell saves it. What cannot be read is hidden whole.
        found.append(Secret("file", 0, len(text)))
    elif kind is Kind.DOTENV:
        found += _dotenv_secrets(re.sub(r"\r(?!\n)", "\n", text))
    elif kind is Kind.GIT:
        found += (Secret("git-token", *span) for span in _git_spans(text))
    elif kind is Kind.KEYSTORE and not found:
        if token := _LONE_TOKEN.fullmatch(text):
            found.append(Secret("key", *token.span(1)))
        elif text.startswith(_KEYSTORE_MAGIC):
            found.append(Secret("keystore", 0, len(text)))
    secrets: list[Secret] = []
    for secret in sorted(found, key=lambda secret: (secret.start, -secret.end)):
        if secrets and secret.start < secrets[-1].end:
            secrets[-1] = secrets[-1]._replace(end=max(secret.end, secrets[-1].end))
        else:
            secrets.append(secret)
    return secrets if len(secrets) <= MAX_SECRETS else [Secret("file", 0, len(text))]


def _private_keys(text: str) -> Iterator[Secret]:
    if "PRIVATE KEY" in text or "Private-Lines" in text or "AGE-SECRET" in text:
        for match in _PRIVATE_KEY.finditer(text):
            start, end = match.span(match.lastgroup or 0)
            yield Secret("private-key", start, start + len(text[start:end].rstrip()), wrapped=True)


def _git_spans(text: str) -> Iterator[tuple[int, int]]:
    """Only by place, not by look: names of branches and signing keys look random too."""
    yield from password_spans(text)
    lower = text.lower()
    if any(sign in lower for sign in ("extraheader", "token", "pass", "secret", "apikey")):
        yield from (match.span(match.lastindex or 0) for match in re.finditer(_GIT_SECRET, text))
    # Some hosts take a token as the user's name.
    users = re.finditer(_GIT_USER, text) if "@" in text else ()
    yield from (user.span(1) for user in users if secret_spans("", user[1]))


def _dotenv_secrets(text: str) -> Iterator[Secret]:
    position = 0
    for match in _ASSIGNMENT.finditer(text):
        yield from _loose_secrets(text, position, match.start())
        position = match.end()
        start, end = match.span("quoted" if match["quote"] else "bare")
        value = text[start:end]
        if not _PRIVATE_KEY.search(value) and not value.startswith("-----BEGIN "):
            for first, last in secret_spans(match["name"], value):
                yield Secret(match["name"], start + first, start + last)
    yield from _loose_secrets(text, position, len(text))


def _loose_secrets(text: str, start: int, end: int) -> Iterator[Secret]:
    """Outside assignments: keys that were pasted into comments, and lists of passwords."""
    for match in _LISTED_PASSWORD.finditer(text, start, end):
        yield Secret("password", *match.span(match.lastindex or 0))
    for first, last in password_spans(text[start:end]):
        yield Secret("secret", start + first, start + last)
    for word in _WORD.finditer(text, start, end):
        if secret_spans("", word[0]):
            yield Secret("secret", *word.span())
