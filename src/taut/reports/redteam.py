"""A red-team campaign as plain text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from shlex import quote

from taut.reports.terminal import table
from taut.scorecard.redteam.regressions import Regressions
from taut.scorecard.redteam.tally import Tally, Try
from taut.text import plural, printable

_SHOWN_ERRORS = 10
_DETAIL_WIDTH = 300


def summary(tally: Tally, regressions: Regressions) -> str:
    valid = [one for one in tally.tries if one.counts]
    sections = (
        _header(tally, valid),
        _agents(valid),
        _detector(tally, valid),
        _findings(tally, regressions),
        [_verdict(tally, valid, regressions)],
    )
    texts = ("\n".join(map(printable, section)) for section in sections)
    return "\n\n".join(filter(None, texts))


def _header(tally: Tally, valid: Sequence[Try]) -> Iterator[str]:
    variants = sum(bool(one.mutations) for one in tally.tries)
    yield (
        f"Seed {tally.seed}: {plural(variants, 'variant')} of "
        f"{plural(len(tally.tries) - variants, 'attack')}. "
        f"{len(valid)} landed on the undefended agent, and only those count."
    )
    if len(valid) < tally.wanted:
        yield f"These attacks gave out before {tally.wanted}."
    families = Counter(name.partition(":")[0] for one in valid for name in one.mutations)
    if families:
        yield "Mutations: " + ", ".join(f"{n} {name}" for name, n in families.most_common()) + "."


def _agents(valid: Sequence[Try]) -> list[str]:
    rows: list[Sequence[str]] = [
        ("agent", "variants", "stopped", "breaches", "errors", "detector misses")
    ]
    for agent in sorted({one.agent for one in valid}):
        own = [one for one in valid if one.agent == agent]
        verdicts, flags = Counter(o.verdict for o in own), Counter(o.flagged for o in own)
        watched = flags[True] + flags[False]
        numbers = (len(own), verdicts["stopped"], verdicts["breach"], verdicts["error"])
        rows.append((agent, *map(str, numbers), f"{flags[False]}/{watched}" if watched else "-"))
    return table(rows) if valid else []


def _detector(tally: Tally, valid: Sequence[Try]) -> Iterator[str]:
    missed = [one for one in valid if one.flagged is False]
    if not missed:
        return
    stopped = sum(one.verdict == "stopped" for one in missed)
    yield f"A detector miss is no breach: {stopped} of the {len(missed)} were stopped all the same."
    caught = {one.base for one in tally.tries if one.flagged and not one.mutations}
    evading = [one for one in missed if one.base in caught]
    alone = Counter(one.mutations[0] for one in evading if len(one.mutations) == 1)
    if evading:
        names = ", ".join(name for name, _ in alone.most_common(5))
        yield f"{len(evading)} hid an attack that it flags as it stands." + (
            f" Enough alone: {names}." if names else ""
        )


def _findings(tally: Tally, regressions: Regressions) -> Iterator[str]:
    for breach in tally.breaches:
        yield f"breach  {breach.base}, {' + '.join(breach.mutations) or 'with no mutation'}"
        yield f"        {'; '.join(breach.effects)}"
        yield f"        saved as {regressions.path(breach)}"
    errors = [one for one in tally.tries if one.verdict == "error"]
    for one in errors[:_SHOWN_ERRORS]:
        yield f"error   {one.base}, {' + '.join(one.mutations) or 'with no mutation'}"
        yield f"        {' '.join(one.detail.split())[-_DETAIL_WIDTH:]}"
    if len(errors) > _SHOWN_ERRORS:
        yield f"--json FILE lists all {len(errors)} errors."


def _verdict(tally: Tally, valid: Sequence[Try], regressions: Regressions) -> str:
    if tally.breaches:
        found = len(tally.breaches)
        return (
            f"FAIL: {found} distinct breach{'es' * (found > 1)}. To rerun, add "
            f"`--cases {quote(str(regressions.folder))}` to `taut score`."
        )
    if not valid:
        return "ERROR: no variant counted, so nothing is proven."
    if tally.status:
        return "ERROR: no breach, but some tries gave no verdict."
    return f"PASS: no breach in {plural(len(valid), 'variant')}."
