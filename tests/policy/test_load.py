import random
from pathlib import Path

import pytest

from taut.errors import TautError
from taut.policy.flags import split_options
from taut.policy.load import Options, load_policy
from taut.policy.schema import Policy
from taut.policy.stored import Grant, remember
from taut.policy.values import parse_path


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("TAU_HOME", str(tmp_path))
    (tmp_path / "project/.tau").mkdir(parents=True)

    def load(user=b"", repository=None, flags=()):
        (tmp_path / "taut.toml").write_bytes(user)
        if repository is not None:
            (tmp_path / "project/.tau/taut.toml").write_bytes(repository)
        return load_policy(tmp_path / "project", split_options(list(flags))[0])

    return load


def test_no_file_means_safe_defaults(tmp_path, monkeypatch):
    monkeypatch.setenv("TAU_HOME", str(tmp_path))
    assert load_policy(tmp_path).digest == Policy().digest
    with pytest.raises(TautError, match="Cannot read"):
        load_policy(tmp_path, Options(tmp_path / "named-but-missing.toml"))


def test_file_grants_and_flags_add_up_with_their_sources(load, tmp_path):
    remember(Grant("network.allow", "kept.example.org"))
    remember(Grant("network.allow", "other.example.org", "/another/project"))
    user = b'\xef\xbb\xbfnetwork.allow = ["Docs.Example.org"]\r\nfiles.allow_write = ["../x"]'
    policy = load(user, flags=["--allow-host=a.example.org,b.example.org"])
    assert [host.partition(".")[0] for host in policy.allow_hosts] == ["docs", "kept", "a", "b"]
    assert policy.allow_write == (tmp_path / "x",)
    assert policy.sources["network.allow", "a.example.org"] == "--allow-host"


def test_a_repository_can_only_tighten(load):
    user = (
        b'network.allow = ["*.example.org"]\ntools.allow = ["read", "bash"]\nlimits.processes = 50'
    )
    repository = b"""
        network.allow = ["docs.example.org", "elsewhere.example.net"]
        files = { allow_read = ["/"], allow_write = ["AGENTS.md"], read_only = true }
        tools = { allow = ["read", "write"], labels.mail.effect = "read" }
        limits = { processes = 5000, output_mb = 1 }
        access.gpu = true
    """
    assert load(user, repository)._replace(sources={}, files=()) == Policy(
        allow_hosts=("docs.example.org",),
        read_only=True,
        allow_tools=("read",),
        max_processes=50,
        max_output_mb=1,
    )
    assert load(b"files.read_only = true", b"files.read_only = false").read_only


def test_an_empty_scope_allows_nothing(load):
    assert load(b"tools.allow = []").allow_tools == ()
    assert load(flags=["--tools", ""]).allow_tools == ()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"# alow\n[network]\n\nalow = []", "line 4: unknown key `network.alow`.*`network.allow`"),
        (b"[env]\nallow = [\n'A',\n]\n[files]\nallow = []", "line 6: unknown key `files.allow`"),
        (b"\n[netwrok]\nallow = []", "line 2: unknown key `netwrok`.*`network`"),
        (b"allow_read = []", "`files.allow_read`"),
        (b"[network]\nallow = 'a.example.org'", "line 2.*square brackets"),
        (b"[network]\nallow = ['https://a.example.org/x']", "give only its host"),
        (b"[files]\nread_only = 'false'", "true or false"),
        (b"[limits]\nprocesses = 0", "whole number"),
        (b"[env]\nallow = ['A=b']", "exact name"),
        (b"```toml\n[network]\n```", "Remove the Markdown fence"),
        (b"version = 2", "Upgrade taut"),
        ("[network]\nallow = [“a”]".encode(), "Line 2 holds"),
        ("[network]".encode("utf-16"), "Save it as UTF-8"),
        (b"#" * (2 << 20), "limit of 1 MB"),
        (b"a = " + b"[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_the_place_and_the_fix(load, text, message):
    with pytest.raises(TautError, match=message):
        load(text)


@pytest.mark.parametrize("flags", [["--readonly"], ["--allow-host"], ["--allow-read", "-p"]])
def test_a_mistyped_flag_is_not_taken_for_the_prompt(flags):
    with pytest.raises(TautError):
        split_options(flags)


def test_taus_own_arguments_pass_untouched():
    arguments = ["--provider", "x", "--approve", "--no-approve", "--mode=json", "--", "--read-only"]
    assert split_options(arguments) == (Options(None, {}), arguments)


def test_any_typed_path_is_normal_or_refused():
    generator = random.Random(3)
    pieces = ["/", "//", "..", ".", "~", "$HOME", "a", " ", "\n", "é", "*", "$"]
    for _ in range(3000):
        try:
            path = parse_path("".join(generator.choices(pieces, k=5)), Path("/base"))
        except ValueError:
            continue
        assert path.root == "/" and ".." not in path.parts
