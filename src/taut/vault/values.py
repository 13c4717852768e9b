"""Tells a secret from a setting, by a variable's name and the look of its value."""

import re
from itertools import islice

SHORTEST_SECRET = 4

_SECRET_NAME = re.compile(
    r"secret|passw|passphrase|passcode|token(?![si])|credential|apikey|privatekey|keybase"
    r"|_(?:\w{0,8}key|keys|pass|pwd|pw|pin|pat|auth|authorization|salt|pepper|cookie|creds?"
    r"|bearer|jwt|mnemonic|private|hmac)_"
)
# A last word that makes the variable a fact about a secret: TOKEN_URL, PASSWORD_MIN_LENGTH.
_SETTING_WORDS = frozenset(
    """address age alg algorithm audience backend claim days dir directory disabled domain driver
    email enabled endpoint expiration expire expires expiry field file filename format header
    helper host hours id in issuer length lifetime limit location method minutes mode ms name path
    policy port prefix provider realm region required rounds scheme scope scopes seconds server
    service size sock socket source store strategy time timeout ttl type uri url user username
    version""".split()  # noqa: SIM905
)
# A last word for values that look random and are no secret.
_IDENTIFIER_WORDS = frozenset(
    {"id", "ids", "ami", "arn", "sha", "commit", "digest", "checksum", "version", "image", "model"}
    | {"bucket", "host", "domain", "subnets"}
)
# What people put where a key is required and none is checked.
_DUMMY = re.compile(
    r"(?:sk-)?(?:dummy|none|null|empty|unused|local|ollama|lm-?studio|vllm|x+|n/?a"
    r"|not?[-_ ]?(?:api[-_]?)?(?:key|needed|required|used)(?:[-_ ](?:needed|required))?)",
    re.IGNORECASE,
)
_NO_SECRET = re.compile(
    r"true|false|password|secret|postgres|mysql|root|admin|guest|test|example|minioadmin|todo"
    r"|change[-_ ]?(?:me|it|this)[-_a-z]*|your[-_ ][-_ a-z]*|<[-\w ]*>|\$\{\w+\}|(?-i:\$[A-Z_]+)"
    r"|[*.]+|# .*",
    re.IGNORECASE,
)
_URL_PASSWORD = re.compile(r"(?:://[^/\s:@]{0,256}|^(?!mailto|sip)\w+):(?!//)([^/\s]{1,1024})@")
_PARAMETER = re.compile(
    r"""(?:password|pwd|secret|token|key|sig|signature)(?:=|"\s*:\s*")([^&;\s"]+)""", re.IGNORECASE
)
_PATH = re.compile(r"(?:\.{1,2}|~)/[\w./-]*|[\w./-]+\.(?:pem|key|json|p8|p12|crt|txt)")
# Keys that may have few turns: hex, capitals, and those that their issuer marks.
_PLAIN_TOKEN = re.compile(
    r"[0-9a-f]{24}|[0-9A-Z]{20}|^(?:[sr]k|gh[opsu]|glpat|hf|xox.|npm|pypi)[-_]"
)
_WORD, _HUMP = re.compile(r"[a-z]+"), re.compile(r"(?<=[a-z])(?=[A-Z])")
_TURN = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")


def secret_spans(name: str, value: str) -> list[tuple[int, int]]:
    """The parts of a project variable's value to hide: all of it, its passwords, or nothing."""
    whole = [(0, len(value))]
    if _is_named_secret(name, value):
        return whole
    spans = password_spans(value)
    words = _words(name)
    if words and words[-1] in _IDENTIFIER_WORDS and not _names_a_secret(words):
        return spans
    ends = [0, *(end for span in spans for end in span), len(value)]
    rest = " ".join(value[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True))
    return whole if _looks_random(rest) and not _PATH.fullmatch(value) else spans


def secrets_in_variable(name: str, value: str) -> list[str]:
    """The same for the environment, where random values are mostly IDs and hashes."""
    if _is_named_secret(name, value) and not re.fullmatch(r"(?:/[-\w.]+)*/[-a-z_.]+", value):
        return [value]
    return [value[start:end] for start, end in password_spans(value)]


def password_spans(text: str) -> list[tuple[int, int]]:
    """Passwords inside URLs and connection strings."""
    spans: list[tuple[int, int]] = []
    # Most text has neither sign, and is spared the search.
    matches = [*_URL_PASSWORD.finditer(text)] if "@" in text else []
    matches += _PARAMETER.finditer(text) if "=" in text or '"' in text else ()
    for start, end in sorted(match.span(1) for match in matches):
        if spans and start < spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        elif _could_be_secret(text[start:end]):
            spans.append((start, end))
    return spans


def is_dummy(value: str) -> bool:
    return _DUMMY.fullmatch(value) is not None


def is_distinctive(value: str) -> bool:
    """Whether masking a value everywhere would leave ordinary text alone."""
    return not is_dummy(value) and not re.fullmatch(r"[A-Za-z][a-z]{0,12}", value)


def _is_named_secret(name: str, value: str) -> bool:
    words = _words(name)
    if not words or words[-1] in _SETTING_WORDS or name in ("PWD", "OLDPWD"):
        return False
    if value.isdigit() and len(value) < 12 and not re.search("pass|pw|pin|secret", words[-1]):
        return False
    return _names_a_secret(words) and _could_be_secret(value) and not _PATH.fullmatch(value)


def _words(name: str) -> list[str]:
    return _WORD.findall(_HUMP.sub("_", name).lower())


def _names_a_secret(words: list[str]) -> bool:
    return _SECRET_NAME.search(f"_{'_'.join(words)}_") is not None


def _could_be_secret(value: str) -> bool:
    return len(value) >= SHORTEST_SECRET and not is_dummy(value) and not _NO_SECRET.fullmatch(value)


def _looks_random(text: str) -> bool:
    """Names, versions and addresses rarely turn between letters, capitals and digits so often."""
    return any(
        len(list(islice(_TURN.finditer(word), 5))) == 5 or _PLAIN_TOKEN.search(word)
        for word in re.findall(r"[\w+/=-]{16,}", text)
    )
