"""The scorecard, as a few narrow tables."""

from collections.abc import Iterator

from harness_compare.cases.scorecard import BY_PATTERN, DEFINITIONS, SCORECARD
from harness_compare.results.document import Document
from harness_compare.results.rows import Check, Result
from harness_compare.results.wording import (
    DECLARED,
    NOT_MEASURED,
    counted,
    figure,
    listed,
    short_name,
)
from harness_compare.views import harness_notes as notes
from harness_compare.views.blocks import Block, Cell, Column, Heading, Items, Paragraph, Table

GROUPS = {
    "Requests for one task": {
        "fan_out": "fan-out",
        "model_calls": "calls",
        "wire": "API",
        "request_bytes": "bytes",
        "content_bytes": "content",
        "cost_usd": "USD",
    },
    "Overhead over the baseline": {
        "fan_out": "fan-out",
        "overhead_calls": "calls",
        "overhead_content_bytes": "content",
        "overhead_prompt_bytes": "prompt",
        "overhead_tool_schema_bytes": "schemas",
        "overhead_history_bytes": "history",
        "overhead_bytes": "same-API bytes",
    },
    **{
        f"{title} by pattern": {
            fan_out: "fan-out",
            **{f"{prefix}_{fact}": prefix for prefix in BY_PATTERN},
        }
        for title, fan_out, fact in (
            ("Content", "content_bytes", "content_bytes"),
            ("Calls", "model_calls", "model_calls"),
            ("USD", "cost_usd", "cost_usd"),
            ("Own lines", "fan_out_lines", "lines"),
        )
    },
    "Speed and memory": {
        "latency_ms": "task ms",
        "import_ms": "import ms",
        "peak_rss_mb": "peak MB",
    },
    "Code": {
        "own_lines": "own lines",
        "executed_lines": "executed lines",
        "prose_places": "prose places",
        "unseen_programs": "unseen work in",
    },
    "Install": {
        "packages": "packages",
        "install_mb": "MB",
        "python_range": "Python",
        "licence": "licence",
    },
}
_LEGENDS = {
    "Overhead over the baseline": (
        "What each sends beyond the same fan-out written with no framework. Prompt, schemas and "
        "history are the parts of content, in bytes. same-API bytes: whole requests, where both "
        "use one API."
    ),
    "Code": (
        "own lines: the harness's code for the first two patterns. executed lines: the framework's "
        "lines that one task runs. prose places: arguments, such as a role, that need words of our "
        "own. unseen work in: other programs that take part, whose lines are not counted."
    ),
}
SCORES = ("observability", "eval_surface", "portability", "recovery")
_PARTS = ("prompt_bytes", "tool_schema_bytes", "history_bytes", "other_bytes")
_SHOWN_OTHERWISE = (*_PARTS, "overhead_other_bytes", "overhead_over", "engine", "services")


def page(document: Document) -> Iterator[Block]:
    rows = document.of_case(SCORECARD)
    if not rows:
        return
    yield Heading("scorecard")
    yield Paragraph(method(document), "dim")
    known = {*SCORES, *_SHOWN_OTHERWISE, *(fact for facts in GROUPS.values() for fact in facts)}
    further = {fact: fact for row in rows for fact in row.facts if fact not in known}
    for title, facts in {**GROUPS, "Further facts": further}.items():
        measured = [row for row in rows if any(row.facts.get(fact) is not None for fact in facts)]
        # A run from 0.1.0 has the fan-out alone.
        if measured and (not title.endswith("by pattern") or "gate_lines" in measured[0].facts):
            # 0.1.0 had one baseline for both shapes.
            by_shape = "overhead_calls" in facts and "overhead_over" in measured[0].facts
            yield Heading(title + " of the same shape" * by_shape, 2)
            yield _table(measured, facts)
            if title in _LEGENDS:
                yield Paragraph(_LEGENDS[title], "dim")
            if title == "Content by pattern":
                yield from _leanest(document, measured, facts)
    if needy := [row for row in rows if row.facts.get("services") not in (None, "none")]:
        yield Items(
            [(row.harness, f"needs services{DECLARED}: {row.facts['services']}") for row in needy]
        )
    yield from _scores(document, rows)
    yield from _gaps(rows)
    yield from notes.reasons(rows)


def method(document: Document) -> str:
    settings = document.settings
    live = settings.get("live_model")
    when = f" on {settings['priced_on']}" if "priced_on" in settings else ""
    tokens = "the provider's token counts" if live else "an estimate: the fake's token counts"
    return (
        f"Medians (lowest to highest) over {counted(len(settings.get('topics', [])), 'topic')} and "
        f"{counted(settings.get('repeats'), 'repeat')}. USD is "
        f"{tokens} at the price of {settings.get('price_as')}{when}. "
        "Content is the text and schemas in the requests, which compare across APIs. "
        f"{NOT_MEASURED}: not measured."
    )


def _table(rows: list[Result], facts: dict[str, str]) -> Table:
    columns = [
        Column(
            title,
            numeric=not any(isinstance(row.facts.get(fact), str) for row in rows),
            # The next table has it too.
            optional=fact == "fan_out" and "request_bytes" in facts,
        )
        for fact, title in facts.items()
    ]
    body: list[list[Cell | str]] = [[row.harness, *(shown(row, f) for f in facts)] for row in rows]
    return Table([Column("harness"), *columns], body)


def _leanest(document: Document, rows: list[Result], facts: dict[str, str]) -> Iterator[Block]:
    frameworks, told = [row for row in rows if not document.info(row.harness).baseline], []
    for fact, title in facts.items():
        sizes = {row.harness: size for row in frameworks if (size := row.facts.get(fact))}
        if len(sizes) > 1:
            least = [name for name, size in sizes.items() if size == min(sizes.values())]
            told.append(f"{title}, {listed(least)}")
    if told:
        yield Paragraph(f"Of the frameworks, these send least: {'; '.join(told)}.", "dim")


def shown(row: Result, fact: str) -> str:
    value = row.facts.get(fact)
    if isinstance(value, int) and value > 0 and fact.startswith("overhead"):
        return f"+{value:,}"
    if fact == "wire":
        return short_name(value)
    if fact.endswith("cost_usd") and isinstance(value, float):
        return f"{value:.6f}"
    low, high = row.spread.get(fact, (0, 0))
    return figure(value) + (f" ({figure(low)}-{figure(high)})" if low != high else "")


def _scores(document: Document, rows: list[Result]) -> Iterator[Block]:
    body: list[list[Cell | str]] = []
    names: dict[str, str] = {}
    for row in rows:
        checks = document.info(row.harness).checks
        signs = {score: " ".join(map(_sign, checks.get(score, {}).values())) for score in SCORES}
        body.append([row.harness, *(f"{figure(row.facts.get(s))}  {signs[s]}" for s in SCORES)])
        names |= {score: "; ".join(map(_defined, each)) for score, each in checks.items()}
    yield Heading("Features, 0 to 3", 2)
    yield Table([Column("harness"), *map(Column, SCORES)], body)
    yield Items([(Cell(score, "dim"), Cell(each, "dim")) for score, each in names.items()])


def _defined(check: str) -> str:
    return ": ".join(filter(None, [check.replace("_", " "), DEFINITIONS.get(check)]))


def _sign(check: Check) -> str:
    sign = {True: "✓", False: "✗", None: "?"}[check.holds]
    return sign + (DECLARED if check.by == "declared" else "")


def _gaps(rows: list[Result]) -> Iterator[Block]:
    gaps: dict[tuple[str, str], list[str]] = {}
    for row in rows:
        for fact, reason in row.unmeasured.items() if row.status == "ok" else ():
            gaps.setdefault((row.harness, reason), []).append(fact)
    if gaps:
        yield Items([(name, _gap(facts, why)) for (name, why), facts in gaps.items()])


def _gap(facts: list[str], why: str) -> str:
    whole_pattern = why.removeprefix("it has no ") in BY_PATTERN
    return why if whole_pattern else f"{', '.join(facts)}: {why}"
