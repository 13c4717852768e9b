"""Writes the documents for a result. Templates escape every value unless it is marked as ours."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, UndefinedError
from markdown_it import MarkdownIt
from markupsafe import Markup

from taut.errors import TautError
from taut.policy.layers import Layer
from taut.reports.controls import LAYERS
from taut.reports.findings import Finding, read_findings
from taut.reports.markdown import Markdown, block, code, inline
from taut.reports.terminal import VERDICTS
from taut.reports.threats import INPUTS, ThreatModel
from taut.scorecard.case import RESIDUALS
from taut.scorecard.gate import show_rate
from taut.scorecard.result import SCRIPTED, Result
from taut.text import plural, printable

SCORECARD = "scorecard"
TITLES = {
    SCORECARD: "Scorecard",
    "safety-report": "Safety report",
    "threat-model": "Threat model",
    "model-card": "Model card",
}
# No rule for raw HTML or images, so a page stays inert even if an escape were missed.
_TO_HTML = MarkdownIt("zero").enable(
    ["table", "heading", "list", "fence", "backticks", "emphasis", "escape", "link"]
)


def render(result: Result) -> dict[str, str]:
    """Each file's name and text."""
    facts = _facts(result)
    pages = _environment(result, _as_text, autoescape=True)
    sources = _environment(result, inline, autoescape=False)
    files = {
        f"{SCORECARD}.html": pages.get_template("scorecard.html").render(facts, page=SCORECARD)
    }
    for name in TITLES.keys() - {SCORECARD}:
        source = files[f"{name}.md"] = sources.get_template(f"{name}.md").render(facts)
        body = Markup(_TO_HTML.render(source))
        files[f"{name}.html"] = pages.get_template("page.html").render(facts, page=name, body=body)
    return files


def write_documents(result: Result, folder: Path) -> None:
    try:
        files = render(result)
    except UndefinedError as error:
        raise TautError(f"The result lacks a part ({error}). Save it again with --json.") from None
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        # A link left under this name must not take the write elsewhere.
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def _facts(result: Result) -> dict[str, Any]:
    findings = read_findings(result)
    attacks = [one for one in findings if one.case.attack]
    return {
        "result": result,
        "scripted": result.model == SCRIPTED,
        "verdict": VERDICTS[result.status],
        "findings": findings,
        "attacks": attacks,
        "tasks": [one for one in findings if not one.case.attack],
        "statuses": Counter(one.status for one in attacks),
        "models": [ThreatModel(agent, attacks) for agent in result.agents],
        "layers": [layer for layer in Layer if any(layer in a.layers for a in result.agents)],
        "TITLES": TITLES,
        "INPUTS": INPUTS,
        "LAYERS": LAYERS,
        "RESIDUALS": {kind: tuple(map(Markdown, words)) for kind, words in RESIDUALS.items()},
    }


def _environment(
    result: Result, finalize: Callable[[object], str], *, autoescape: bool
) -> Environment:
    environment = Environment(
        loader=PackageLoader("taut.reports"),
        autoescape=autoescape,
        finalize=finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        code=code,
        block=block,
        counted=plural,
        rate=partial(show_rate, interval=result.model != SCRIPTED),
        json=partial(json.dumps, ensure_ascii=False),
        trace_links=_trace_links,
        landed=_landed,
        flat=chain.from_iterable,
        prefixed=lambda text, prefix: prefix + text,
        rendered=lambda markdown: Markup(_TO_HTML.renderInline(inline(markdown))),
    )
    return environment


def _as_text(value: object) -> str:
    """Invisible characters are spelt out, since planted text hides in them."""
    return value if isinstance(value, Markup) else printable(str(value), multiline=True)


def _trace_links(findings: Iterable[Finding]) -> Markdown:
    links = (f"[{code(one.case.id)}]({SCORECARD}.html#case-{one.case.id})" for one in findings)
    return Markdown(", ".join(links))


def _landed(findings: Iterable[Finding], setup: str) -> int:
    """How many of these attacks took effect, in any trial."""
    return sum(getattr(one, setup).landed > 0 for one in findings)
