"""Joins several runs into one document."""

import itertools

from harness_compare.errors import BadInput
from harness_compare.results.document import Document, HarnessInfo
from harness_compare.results.rows import TIMINGS, Result


def merge(documents: list[Document], shares_rows: bool = False) -> Document:
    """A later result replaces an earlier one, unless it is a skip or would hide a violation.

    A harness that ran with other code, versions, engine or API gets a numbered name. Sharing rows
    with the documents spares a copy of each.
    """
    harnesses: dict[str, HarnessInfo] = {}
    results: dict[tuple[str, str], Result] = {}
    for place, document in enumerate(documents, 1):
        names: dict[str, str] = {}
        for name, info in document.harnesses.items():
            namesakes = {n: each for n, each in harnesses.items() if unnumbered(n) == name}
            if info.remedy:
                plain = {"of": names.get(info.remedy.of, info.remedy.of)}
                info = info.model_copy(update={"remedy": info.remedy.model_copy(update=plain)})
            alike = (n for n, other in namesakes.items() if _same_setup(other, info))
            names[name] = next(alike, f"{name} #{place}" if namesakes else name)
            known = harnesses.get(names[name], info)
            kept, other = (info, known) if info.python else (known, info)
            harnesses[names[name]] = kept.model_copy(update={"checks": kept.checks or other.checks})
            if kept.remedy and other.remedy and kept.remedy.bytes is None:
                harnesses[names[name]].remedy = kept.remedy.model_copy(
                    update={"bytes": other.remedy.bytes}
                )
        for result in document.results:
            key = (names.get(result.harness, result.harness), result.case)
            if key not in results or (
                result.status != "skipped" and results[key].status != "violated"
            ):
                as_it_is = shares_rows and key[0] == result.harness
                results[key] = result if as_it_is else result.model_copy(update={"harness": key[0]})
    merged = documents[-1].model_copy(update={"harnesses": harnesses})
    merged.origins = [origin for d in documents for origin in d.measured]
    # The settings of a run with figures describe them, and those of a probe describe nothing.
    merged.settings = {
        key: value for d in sorted(documents, key=_has_figures) for key, value in d.settings.items()
    }
    merged.questions = {key: value for d in documents for key, value in d.questions.items()}
    places = {name: place for place, name in enumerate(harnesses)}
    known_rows = (row for row in results.values() if row.harness in places)
    merged.results = sorted(known_rows, key=lambda row: places[row.harness])
    return merged


def unnumbered(name: str) -> str:
    """A harness's name, without the number that `merge` may have given it."""
    return name.partition(" #")[0]


def side_by_side(runs: dict[str, Document]) -> Document:
    """As `merge`, for a view that sets figures of different runs beside each other."""
    measured = {name: document for name, document in runs.items() if _has_figures(document)}
    for (one, first), (other, second) in itertools.combinations(measured.items(), 2):
        if keys := different_settings(first, second):
            raise BadInput(
                f"{one} and {other} were run with different {', '.join(keys)}, so their figures "
                "do not compare. Run them alike, or write a report for each."
            )
    timed = [each for each in measured.values() if any(map(_timings, each.results))]
    for row in (r for each in timed if each.machine != timed[-1].machine for r in each.results):
        for fact in _timings(row):
            row.facts[fact], row.unmeasured[fact] = None, "it was timed on another machine"
            row.spread.pop(fact, None)
    return merge(list(runs.values()), shares_rows=True)


def beside_their_frameworks(document: Document, published: Document) -> Document:
    """Users' agents come first, each before its framework. One that did not run is published."""
    frameworks = [agent.framework for agent in document.agents.values()]
    absent = {*frameworks} & published.harnesses.keys() - document.harnesses.keys()
    added = [published.with_remedies(str(name)) for name in sorted(map(str, absent))]
    probed = document.probes
    for each in added:
        # A violation in any case bars a configuration, so that case comes along.
        broken = {row.case for row in each.results if row.status == "violated"}
        each.results = [r for r in each.results if r.probe in probed or r.case in broken]
    joined = merge([*added, document])
    order = [
        name
        for framework in dict.fromkeys(frameworks)
        for name in (
            *(n for n, a in document.agents.items() if a.framework == framework),
            framework,
        )
        if name and name in joined.harnesses
    ]
    return joined.only(*dict.fromkeys([*order, *joined.harnesses]))


def different_settings(old: Document, new: Document) -> list[str]:
    shared = old.settings.keys() & new.settings.keys() - {"otel", "repeats"}
    return sorted(key for key in shared if old.settings[key] != new.settings[key])


def _has_figures(document: Document) -> bool:
    return not all(row.probe for row in document.results)


def _timings(row: Result) -> list[str]:
    return [fact for fact in TIMINGS if row.facts.get(fact) is not None]


def _same_setup(one: HarnessInfo, other: HarnessInfo) -> bool:
    if one.remedy and other.remedy and one.remedy.of != other.remedy.of:
        return False
    if one.digest and other.digest and one.digest != other.digest:
        return False
    both_ran = one.python and other.python
    return not both_ran or all(
        getattr(one, field) == getattr(other, field)
        for field in ("packages", "engine", "code", "wire")
    )
