"""A framework's page on the site: its README, with its published results and its code put in.

Its links are relative to the harness's folder, as the README's own are.
"""

from collections.abc import Iterator

from harness_compare import ROOT, cases
from harness_compare.cases import themes
from harness_compare.cases.scorecard import BY_PATTERN, SCORECARD
from harness_compare.catalog.harnesses import package_name
from harness_compare.results.document import Document, RemedyInfo
from harness_compare.results.rows import Result
from harness_compare.results.wording import DECLARED, figure
from harness_compare.views import harness_notes as notes
from harness_compare.views import markdown, probes, remedies, scorecard
from harness_compare.views.blocks import Cell, Column, Items, Table
from harness_compare.views.markdown import escape
from maintenance.doc_blocks import bullets, link
from maintenance.site_blocks import tabs

_FAILS, _LACKS, _UNKNOWN, _HOLDS = (
    "What fails by default",
    "What it has no feature for",
    "What is not known",
    "What holds by default",
)
_FOOTPRINT = {
    "latency_ms": "One fan-out, ms",
    "import_ms": "Start-up, ms",
    "peak_rss_mb": "Peak memory, MB",
    "packages": "Packages",
    "install_mb": "Installed size, MB",
    "python_range": "Python",
    "licence": "Licence",
    "services": f"Services{DECLARED}",
}


def render(whole: Document, name: str) -> str:
    document, folder = whole.with_remedies(name), package_name(name)
    readme = (ROOT / folder / "README.md").read_text("utf-8")
    introduction, heading, rest = readme.partition("\n## ")
    files = dict.fromkeys(file for info in document.harnesses.values() for file in info.code)
    parts = [
        introduction,
        *_summary(document, name),
        *_answers(document, name),
        *_remedies(document, name),
        *_cost(whole, name),
        heading + rest,
        "## Code",
        tabs({file: f"{folder}/{file}" for file in files}),
    ]
    return "\n\n".join(part.strip() for part in parts) + "\n"


def _probed(document: Document, harness: str) -> dict[str, Result]:
    rows = {row.probe: row for row in document.results if row.harness == harness and row.probe}
    return {probe: rows[probe] for own in themes.grouped(rows).values() for probe in own}


def _need(probe: str) -> str:
    return link(themes.guide(probe).title, f"../docs/probes.md#{probe}")


def _cited(source: str | None) -> str:
    return f" ({link('docs', source)})" if source else ""


def _summary(document: Document, name: str) -> Iterator[str]:
    info, rows = document.info(name), _probed(document, name)
    held = sum(bool(row.holds) for row in rows.values())
    cured = sum(not row.holds and bool(_cures(document, name, p)) for p, row in rows.items())
    package = next(iter(info.versions), name)
    yield (
        f"**{escape(package)} {escape(figure(info.version))}**, on `{info.wire}`, meets {held} of "
        f"the {len(rows)} needs by default. For {cured} more there is a [remedy](#remedies), "
        f"though not always the same one. {escape(notes.provenance(document))} "
        f"{DECLARED} marks what the harness says of itself; all else was observed."
    )
    told = [block for block in notes.caveats(document, [name]) if isinstance(block, Items)]
    caveats = [escape(text) for block in told for _, text in block.lines]
    if lines := [*_unwell_patterns(document, name), *caveats]:
        yield from ("Before you read its results:", bullets(lines))


def _unwell_patterns(document: Document, harness: str) -> list[str]:
    lines = [
        f"**{pattern.title} pattern**: {escape(f'{row.status}: {row.reason}')}"
        for pattern in cases.patterns()
        for row in document.of_case(pattern.name)
        if row.harness == harness and row.status != "ok"
        if row.status == "violated" or not row.same_as
    ]
    return list(dict.fromkeys(lines))


def _cures(document: Document, name: str, probe: str) -> list[str]:
    return [
        link(f"+{remedy.name}", f"#{remedy.name}")
        for configuration, remedy in document.remedies(name).items()
        if (row := _probed(document, configuration).get(probe)) and row.holds
    ]


def _group(row: Result) -> str:
    if row.status == "violated" or row.holds is False:
        return _FAILS
    return _HOLDS if row.holds else _LACKS if row.status == "unsupported" else _UNKNOWN


def _answers(document: Document, name: str) -> Iterator[str]:
    groups: dict[str, list[str]] = {title: [] for title in (_FAILS, _LACKS, _UNKNOWN, _HOLDS)}
    for probe, row in _probed(document, name).items():
        said = escape(probes.explanation(row, with_remedy=False))
        line = f"**{escape(probes.answer(row).brief or '')} {_need(probe)}**<br>{said}"
        line += _cited(row.source)
        if not row.holds:
            cures = ", ".join(_cures(document, name, probe))
            line += f"<br>Holds with {cures}." if cures else "<br>No remedy here is known to hold."
        groups[_group(row)].append(line)
    for title, lines in groups.items():
        if lines:
            yield from (f"## {title}", bullets(lines))


def _remedies(document: Document, name: str) -> Iterator[str]:
    yield "## Remedies"
    yield (
        "Each is [a whole configuration](../docs/remedies.md), measured on every probe. "
        "Two remedies do not add up."
    )
    for configuration, remedy in document.remedies(name).items():
        yield f"### {escape(configuration)} {{ #{remedy.name} }}"
        yield bullets(_about(document, configuration, remedy))


def _about(document: Document, configuration: str, remedy: RemedyInfo) -> Iterator[str]:
    yield f"**What it is**{DECLARED}: {escape(remedy.what)}{_cited(remedy.source)}"
    files = ", ".join(f"`{file}`" for file in document.info(configuration).code)
    yield f"**Cost**: {escape(remedies.cost(remedy))}. Its [code](#code) is in {files}"
    plain, own = _probed(document, remedy.of), _probed(document, configuration)
    held = {probe for probe, row in plain.items() if row.holds}
    gains = [themes.guide(p).title for p, row in own.items() if row.holds and p not in held]
    yield f"**Gains**:{_nested(gains) or ' no need that the plain form misses'}"
    for probe, row in own.items():
        if row.status == "violated" or (probe in held and not row.holds):
            label = (
                "Not known" if _group(row) == _UNKNOWN else "Loses" if probe in held else "Fails"
            )
            yield f"**{label}**: {_need(probe)}<br>{escape(probes.words(row))}"
    yield from _unwell_patterns(document, configuration)
    if remedy.limits:
        yield f"**Limits**{DECLARED}:{_nested(remedy.limits)}"


def _cost(whole: Document, name: str) -> Iterator[str]:
    row = whole.find(name, SCORECARD)
    baseline = row and whole.find(str(row.facts.get("overhead_over") or whole.baseline), SCORECARD)
    if not row or not baseline:
        return
    titles = {pattern.name: pattern.title for pattern in cases.patterns()}
    prefixes = {f"{prefix}_": titles[case.partition("/")[0]] for prefix, case in BY_PATTERN.items()}
    runs: list[list[Cell | str]] = [
        [
            title,
            scorecard.shown(row, f"{prefix}model_calls"),
            scorecard.shown(row, f"{prefix}content_bytes"),
            scorecard.shown(baseline, f"{prefix}content_bytes"),
            scorecard.shown(row, f"{prefix or 'fan_out_'}lines"),
        ]
        for prefix, title in {"": cases.patterns()[0].title, **prefixes}.items()
    ]
    figures = ("model calls", "content bytes", "with no framework", "lines of code")
    footprint: list[list[Cell | str]] = [
        [title, scorecard.shown(row, fact), scorecard.shown(baseline, fact)]
        for fact, title in _FOOTPRINT.items()
    ]
    yield "## Cost"
    yield (
        "These are for the plain form, and content is the text and schemas that it sends. The "
        "[scorecard](../docs/scorecard.md) has every figure and its method."
    )
    yield markdown.render(
        [
            Table([Column("one run of"), *(Column(each, numeric=True) for each in figures)], runs),
            Table(list(map(Column, ["", name, "with no framework"])), footprint),
        ]
    )
    if tracing := whole.info(name).tracing:
        yield f"Source of its trace spans{DECLARED}: {escape(tracing)}."


def _nested(texts: list[str]) -> str:
    return "".join(f"\n    - {escape(text)}" for text in texts)
