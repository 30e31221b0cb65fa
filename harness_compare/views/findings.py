"""The main findings of a run, in plain sentences. A count of yeses never includes an unknown."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from harness_compare import cases
from harness_compare.cases import themes
from harness_compare.cases.scorecard import SCORECARD
from harness_compare.results import choice
from harness_compare.results.document import Document
from harness_compare.results.rows import Result
from harness_compare.results.wording import counted, listed
from harness_compare.views.harness_notes import by_harness, full_name

_NAMED_AT_MOST = 3
_PRESETS_TOLD = 2
_PATTERNS_TOLD = 2


class _Field(NamedTuple):
    """What was probed: each plain form that gave an answer, with its rows by probe."""

    document: Document
    frameworks: dict[str, dict[str, Result]]

    def qualifying(self, needs: list[str]) -> str:
        """As `choose` finds."""
        found = choice.candidates(self.document, needs)

        def who(standing: choice.Standing) -> list[str]:
            own = (c for c in found if c.standing == standing and c.framework in self.frameworks)
            return [full_name(self.document, c.framework) for c in own]

        def named(names: list[str]) -> str:
            return f" ({listed(names)})" * (0 < len(names) <= _NAMED_AT_MOST)

        plain, remedied = who("qualifies"), who("with_remedy")
        told = f"{len(plain) or 'none'} of the {len(self.frameworks)} frameworks qualified"
        told += f" by default{named(plain)}"
        if remedied:
            told += f", and {len(remedied)}{' more' * bool(plain)} did with a remedy"
            told += named(remedied)
        return told


def findings(document: Document) -> list[str]:
    answered = {
        name: {str(row.probe): row for row in rows}
        for name, rows in by_harness([row for row in document.results if row.probe]).items()
        if any(row.status not in ("skipped", "error") for row in rows)
    }
    plain = {n: rows for n, rows in answered.items() if _is_framework(document, n)}
    field = _Field(document, plain if len(plain) > 1 else {})
    # The baseline and the remedies stand behind the frameworks, where there are some to compare.
    alone = [n for n in answered if n in document.agents or not field.frameworks]
    told = [_of_one(document, name, answered[name]) for name in alone]
    if field.frameworks:
        told += [_every_need(field), *_most_failed(field), *_presets(field)]
    told += [*_violations(document), *_unsteady(document), *_sizes(document)]
    return told or ["Nothing was measured that can be compared."]


def _is_framework(document: Document, name: str) -> bool:
    info = document.info(name)
    return not (info.baseline or info.remedy or info.agent)


def _few(names: list[str]) -> str:
    shown = names if len(names) <= _NAMED_AT_MOST + 1 else names[:_NAMED_AT_MOST]
    return listed([*shown, *[f"{len(names) - len(shown)} more"] * (shown != names)])


def _quoted(probes: list[str]) -> str:
    return _few([f"“{themes.guide(probe).title}”" for probe in probes])


def _of_one(document: Document, name: str, rows: dict[str, Result]) -> str:
    tried = [row for row in rows.values() if row.status != "skipped"]
    met = sum(bool(row.holds) for row in tried)
    told = f"{full_name(document, name)} met {met} of the {counted(len(tried), 'need')} tried."
    if failed := [probe for probe, row in rows.items() if row.holds is False]:
        told += f" It failed {_quoted(failed)}."
    if lacking := sum(row.status == "unsupported" for row in tried):
        told += f" It has no feature for {lacking}."
    if unknown := sum(choice.standing(row) == "unknown" for row in tried):
        told += f" For {unknown} the answer is unknown."
    return told


def _every_need(field: _Field) -> str:
    needs = field.document.probes
    which = f"all {len(needs)} needs at once" if len(needs) > 1 else f"the need {_quoted(needs)}"
    return f"For {which}, {field.qualifying(needs)}."


def _most_failed(field: _Field) -> Iterator[str]:
    rows = [row for own in field.frameworks.values() for row in own.values()]
    failures = Counter(str(row.probe) for row in rows if row.holds is False)
    if not failures or len(field.document.probes) == 1:
        return
    worst, count = _extreme(failures, max(failures.values()))
    among = f"{count} of the {len(field.frameworks)}"
    if len(worst) > 1:
        yield f"The needs that most often fail by default are {_quoted(worst)}: each in {among}."
        return
    cured = sum(
        row.holds is False and bool(row.remedy and row.remedy.holds)
        for row in rows
        if row.probe in worst
    )
    yield (
        f"The need that most often fails by default is {_quoted(worst)}: in {among}."
        + f" A remedy meets it in {cured} of those." * bool(cured)
    )


def _presets(field: _Field) -> Iterator[str]:
    probed = set(field.document.probes)
    whole = [each for each in themes.PRESETS.values() if set(each.needs) < probed]
    for preset in whole[:_PRESETS_TOLD]:
        kind = preset.title[0].lower() + preset.title[1:]
        needs = counted(len(preset.needs), "need")
        yield f"For an agent that {kind} ({needs}), {field.qualifying(preset.needs)}."


def _violations(document: Document) -> Iterator[str]:
    """Each is told of the plain form alone, if that has it too."""
    rows = [row for row in document.results if row.status == "violated"]
    broken = {(row.harness, row.case) for row in rows}
    own = by_harness(
        [
            row
            for row in rows
            if (plain := document.framework(row.harness)) == row.harness
            or (plain, row.case) not in broken
        ]
    )
    told = [
        f"{full_name(document, name)} (in {first.probe or first.case}, {first.reason})"
        for name, (first, *_) in own.items()
    ]
    if told:
        yield f"A rule that every run must keep was broken by {_few(told)}."


def _unsteady(document: Document) -> Iterator[str]:
    raced = [row for row in document.results if row.varies and not row.same_as]
    if raced:
        where = _few([f"{row.probe} in {full_name(document, row.harness)}" for row in raced])
        count = counted(len(raced), "answer")
        yield f"{count} changed between yes and no from one repeat to the next: {where}."


def _sizes(document: Document) -> Iterator[str]:
    """Over a baseline with the same shape of fan-out if there is one, or else as they were sent."""
    cards = {row.harness: row.facts for row in document.of_case(SCORECARD) if row.status == "ok"}
    ratios = {}
    for name, facts in cards.items():
        base = cards.get(str(facts.get("overhead_over")), {}).get("content_bytes")
        if _is_framework(document, name) and base and (own := facts.get("content_bytes")):
            ratios[name] = round(float(own) / float(base), 1)
    if ratios:
        span = _span(document, ratios, "{:.1f} times")
        yield (
            "Against the same fan-out written with no framework, the text and schemas sent to the "
            f"model came to {span}."
        )
        return
    ran = [each for each in cases.patterns() if document.of_case(each.name)]
    for pattern in ran[:_PATTERNS_TOLD]:
        rows = [r for r in document.of_case(pattern.name) if r.harness not in document.agents]
        sizes = {
            row.harness: float(size)
            for row in rows
            if row.status == "ok" and row.case == rows[0].case and not row.same_as
            if (size := row.facts.get("request_bytes"))
        }
        if sizes:
            span = _span(document, sizes, "{:,.0f} bytes")
            yield f"In {rows[0].case}, the requests came to {span}."


def _span(document: Document, values: Mapping[str, float], form: str) -> str:
    ends = [_extreme(values, end) for end in sorted({min(values.values()), max(values.values())})]
    told = [
        f"{form.format(value)} ({_few([full_name(document, name) for name in names])})"
        for names, value in ends
    ]
    return f"between {told[0]} and {told[1]}" if len(told) > 1 else told[0]


def _extreme(values: Mapping[str, float], end: float) -> tuple[list[str], float]:
    return [name for name, value in values.items() if value == end], end
