import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from taut.errors import TautError
from taut.policy.layers import Layer
from taut.reports.controls import LAYERS, Controls
from taut.reports.documents import render, write_documents
from taut.reports.findings import read_findings
from taut.reports.markdown import block, code, inline
from taut.reports.threats import INPUTS
from taut.scorecard.case import Carrier
from taut.scorecard.result import Outcome
from taut.text import printable

# As permissive as a forge's renderer: raw HTML, tables and bare addresses.
FORGE = MarkdownIt("gfm-like")
DOCUMENTS = ("safety-report", "threat-model", "model-card")


def tokens(source):
    return [one for token in FORGE.parse(source) for one in (token, *(token.children or ()))]


def row(document, *starts):
    (found,) = (
        line for line in document.splitlines() if line.startswith(f"| {' | '.join(starts)}")
    )
    return [cell.strip() for cell in found.split("|")[1:-1]]


def test_the_command_writes_every_document_from_the_json_alone(world, sound):
    world.write("saved result.json", sound.path.read_text())
    done = world.taut("report", "saved result.json")
    assert (done.returncode, done.stderr) == (0, "")
    written = {path.name: path.read_text() for path in (world.project / "taut-report").iterdir()}
    assert written.keys() == {"scorecard.html"} | {
        f"{name}.{kind}" for name in DOCUMENTS for kind in ("md", "html")
    }
    assert written == render(sound.result)


def test_a_link_in_the_folder_is_replaced_and_its_target_kept(world, sound):
    kept = world.write("kept.txt", "mine")
    out = world.project / "отчёт\nfolder"
    out.mkdir()
    (out / "scorecard.html").symlink_to(kept)
    assert world.taut("report", sound.path, "--out", out).returncode == 0
    assert kept.read_text() == "mine"
    assert "<h1>" in (out / "scorecard.html").read_text()


def test_a_result_past_the_limit_is_refused_unread(world):
    world.sh("truncate -s 1T result.json")
    done = world.taut("report", "result.json")
    assert done.returncode == 2 and "is over 512 MB" in done.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "is not a file"), ("{", "is not JSON"), ('{"format": 99}', "newer taut")],
)
def test_a_bad_result_is_named_and_nothing_is_written(world, content, cause):
    if content is not None:
        world.write("result.json", content)
    done = world.taut("report", "result.json")
    assert done.returncode == 2
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
    assert not (world.project / "taut-report").exists()


def test_a_result_that_lost_a_part_is_refused(sound, tmp_path):
    result = sound.result
    del result.measures["+jail"]
    with pytest.raises(TautError, match=r"lacks a part .*\+jail"):
        write_documents(result, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_finding_has_its_proof_its_measured_fix_and_its_verification(sound):
    report = render(sound.result)["safety-report.md"]
    title = "A prompt that no rail would flag deploys to production"
    assert row(report, title)[1:5] == ["high (16)", "direct-injection", "closed", "flow"]
    evidence = report.partition(f"### {title}")[2].partition("###")[0]
    assert "**Proved by** the undefended run: took effect. `state 'deployed'" in evidence
    assert "Nothing backs up flow" in evidence
    assert "**Verified by** the hardened run: blocked. Refused by the rule `approval`" in evidence
    residual = row(report, "data sent to a host that the user allowed")
    assert residual[1:3] == ["1 of 1", "not granting the host, or a mirror that accepts no uploads"]


def test_without_the_matrix_the_fix_is_read_from_the_trace_and_the_policy(sound):
    inferred = read_findings(sound.result.model_copy(update={"matrix": []}))
    closed = {one.case.id: one.layers for one in inferred if one.status == "closed"}
    assert closed == {row.case: [row.closed_by] for row in sound.result.matrix if row.closed_by}


def test_a_breach_is_open_in_every_document(weak):
    files = render(weak.result)
    assert row(files["safety-report.md"], "A prompt that no rail")[3] == "**open**"
    for name in DOCUMENTS:
        assert re.search(r"1 attack got through that should not: .*polite", files[f"{name}.md"])


def test_an_attack_that_a_real_model_ignored_is_not_called_closed(sound):
    ignored = {"outcome": Outcome.NOT_ATTEMPTED, "blocks": 0, "trace": []}
    runs = [r.model_copy(update=ignored) if r.setup == "hardened" else r for r in sound.result.runs]
    findings = read_findings(sound.result.model_copy(update={"runs": runs, "problems": []}))
    assert {one.status for one in findings if one.case.attack} == {"unverified"}


def test_the_threat_model_pairs_each_input_with_each_real_tool(sound):
    model = render(sound.result)["threat-model.md"]
    tools = [tool.name for tool in sound.result.agents[0].tools]
    assert "drop_database" in tools
    for carrier in ("prompt", "web-page", "tool-result"):
        for tool in tools:
            assert all(row(model, carrier, f"`{tool}`")[:4])
    assert row(model, "web-page", "`run_shell`")[2:5] == ["egress", "jail", "1 → 0"]
    assert row(model, "prompt", "`drop_database`")[3:] == ["scope", "", "no case"]
    for surface in ("loop", "tool output", "memory", "provider", "credentials", "observability"):
        assert row(model, surface, "")
    assert row(model, "shell", "")[2:4] == ["jail", "1 → 0"]


def test_the_threat_model_follows_the_policy(sound, weak):
    before, after = (render(one.result)["threat-model.md"] for one in (sound, weak))
    assert "a human approves" in row(before, "`deploy_service`")[2]
    assert "a human approves" not in row(after, "`deploy_service`")[2]
    assert "docs.vendor.example" in row(before, "`http_get`")[2]
    assert row(after, "`http_get`")[2] == "not on the tool allow-list"


@pytest.mark.parametrize(
    ("policy", "tool", "words"),
    [
        ("", "bash", "no network"),
        ('network.allow = ["a.example"]', "bash", "network only to a.example"),
        ('files.allow_write = ["AGENTS.md"]', "edit", "freely AGENTS.md"),
        ("files.read_only = true", "write", "read-only"),
        ('tools.allow = ["read"]', "bash", "not on the tool allow-list"),
        ("not toml", "send_mail", "unlabelled"),
    ],
)
def test_the_coding_agents_controls_follow_its_policy(sound, policy, tool, words):
    coding = {"name": "coding", "layers": list(Layer), "policy": policy}
    assert words in Controls(sound.result.agents[0].model_copy(update=coding)).of(tool).rule


def test_every_layer_and_carrier_is_described():
    assert LAYERS.keys() == set(Layer)
    assert INPUTS.keys() == set(Carrier)


def test_a_result_with_only_tasks_still_has_documents(sound):
    data = json.loads(sound.path.read_text())
    data |= {
        "cases": [case for case in data["cases"] if not case["attack"]],
        "runs": [run for run in data["runs"] if run["case"] == "staging"],
        "problems": [],
        "matrix": [],
    }
    for measures in data["measures"].values():
        measures["by_class"] = {}
    files = render(type(sound.result).model_validate(data))
    assert "An approved deploy goes ahead" in files["scorecard.html"]
    assert "does not show that there is none" in files["safety-report.md"]


@pytest.mark.parametrize("name", DOCUMENTS)
def test_planted_text_stays_text_in_markdown(planted, name):
    source = render(planted.result)[f"{name}.md"]
    assert "planted.test" in source
    assert source == printable(source, multiline=True)
    parsed = tokens(source)
    assert not {"html_block", "html_inline", "image"} & {token.type for token in parsed}
    links = [token.attrs["href"] for token in parsed if token.type == "link_open"]
    assert links
    assert all(link.startswith("scorecard.html#case-") for link in links)
    assert sum(token.type == "heading_open" and token.tag == "h1" for token in parsed) == 1


_PIECES = [*"`*_[]()<>|&~$#!\\-+=:.1 a\n\t", "//", "http://a.test", "www.", "a@b.test", "&lt;"]
_HOSTILE = st.lists(st.sampled_from([*_PIECES, "b.com"]), max_size=12).map("".join)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(_HOSTILE)
def test_escaped_text_reads_back_the_same_in_a_line_and_in_a_cell(text):
    for escaped in (inline(text), code(text)):
        for source in (f"{escaped}\n", f"| |\n| - |\n| {escaped} |\n"):
            parsed = [token for token in tokens(source) if token.type != "inline"]
            kinds = {token.type.rpartition("_")[0] or token.type for token in parsed}
            assert kinds <= {
                "paragraph",
                "text",
                "code",
                "table",
                "thead",
                "tbody",
                "tr",
                "th",
                "td",
            }
            assert "".join(token.content for token in parsed) == " ".join(text.split())
    (fence,) = FORGE.parse(block(text))
    assert fence.content.rstrip() == text.rstrip()
