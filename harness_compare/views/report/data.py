"""What the page's script is given. All that does not depend on the reader is decided here."""

from collections.abc import Iterable, Sequence
from typing import Any

from harness_compare.cases import themes
from harness_compare.results import choice
from harness_compare.results.choice import Candidate
from harness_compare.results.document import Document
from harness_compare.results.merging import unnumbered
from harness_compare.results.rows import PROBE_PREFIX, Result
from harness_compare.results.wording import figure
from harness_compare.views import commands, contrast, probes, profiles, remedies
from harness_compare.views import harness_notes as notes
from harness_compare.views.report import cells, markup
from harness_compare.views.report.store import Store, inert

Data = dict[str, Any]


def gathered(document: Document, runs: Sequence[str], store: Store) -> object:
    """The store is packed here, so all else must be in it by now."""
    rows = notes.by_harness(document.results)
    contenders = choice.configurations(document, document.probes).values()
    # `report` sets a user's agent beside the published results of its framework.
    beside = document.agents and len(rows) > len(document.agents) and "published" not in runs
    origins = [word for run in ["published"] * bool(beside) + [*runs] for word in ("--from", run)]
    data = {
        "needs": [
            {"name": need, "meaning": document.questions.get(need), **themes.guide(need)._asdict()}
            for need in probes.by_theme(document.probes)
        ],
        "configurations": [
            _configuration(document, name, rows.get(name, []), store)
            for own in families(document).values()
            for name in own
        ],
        "contenders": store.put([[_contender(document, c) for c in own] for own in contenders]),
        "baseline": document.baseline,
        "choose": commands.line("choose", *origins),
        "explain": commands.line("explain", *origins),
    }
    return inert(data | {"packed": store.packed()})


def families(document: Document) -> dict[str, list[str]]:
    """By framework, its configurations: the plain form, and then its remedies from the cheapest."""
    frameworks = list(dict.fromkeys(map(document.framework, document.harnesses)))
    # The runs of one framework stand together.
    places = list(map(unnumbered, frameworks))
    return {
        plain: [name for name in (plain, *document.remedies(plain)) if name in document.harnesses]
        for plain in sorted(frameworks, key=lambda name: places.index(unnumbered(name)))
    }


def _configuration(document: Document, name: str, rows: list[Result], store: Store) -> Data:
    framework, remedy = document.framework(name), document.info(name).remedy
    told = [(row.probe, cells.told(document, row, store)) for row in rows if row.probe]
    violations = _violations(row for row in rows if row.status == "violated")
    return {
        "name": name,
        "title": notes.full_name(document, name),
        "framework": framework,
        "violations": violations,
        "remedy": remedy and name.partition("+")[2],
        "about": store.put(markup.part("evidence", "configuration", document, name)),
        "cells": store.put(told),
        "profile": store.put(_profile(document, name, store)),
    }


def _contender(document: Document, candidate: Candidate) -> Data:
    name, framework = candidate.configuration, candidate.framework
    remedy = document.info(name).remedy
    # 0.1.0 tried a remedy on one probe alone, and it contends only where that is needed.
    alone = None if name in document.harnesses else name.rpartition("+")[2]
    plain_row = document.find(framework, PROBE_PREFIX + alone) if alone else None
    about = remedy or (plain_row and plain_row.remedy)
    return {
        "name": name,
        "title": notes.full_name(document, name),
        "framework": framework,
        "onlyFor": alone,
        "what": about and about.what,
        "cost": remedy and remedies.cost(remedy),
        "limits": remedy.limits if remedy else [],
        "violations": _violations(candidate.violations),
        "unmet": [_unmet(need, candidate.evidence[need]) for need in candidate.unmet],
    }


def _unmet(need: str, row: Result | None) -> Data:
    return {
        "need": need,
        "standing": choice.standing(row),
        "why": probes.words(row) if row else "not run",
        "answer": (probes.answer(row) if row else probes.cell_of(None))._asdict(),
    }


def _violations(rows: Iterable[Result]) -> list[str]:
    return [f"Broke a rule in {row.probe or row.case}: {row.reason}" for row in rows]


def _profile(document: Document, name: str, store: Store) -> Data:
    """Each table is a list of a label, a value to compare, and how it reads."""

    def table(facts: profiles.Facts) -> list[Any]:
        return [(label, value, figure(value)) for label, value in facts.items()]

    side, remedy = contrast.side(document, name), document.info(name).remedy
    profile = side.profile
    rows = {row.probe: row for row in document.results if row.harness == name}
    return {
        "answers": [
            (probe, answer, probes.words(rows[probe]), probes.answer(rows[probe]).tone)
            for probe, answer in profile.answers.items()
        ],
        "cost": table(profile.cost),
        "remedy": remedy and f"{remedy.what}. Cost over the default: {remedies.cost(remedy)}.",
        "mechanisms": table(profile.mechanisms),
        "requests": [(case, table(facts)) for case, facts in profile.requests.items()],
        "texts": [
            (case, [(role, store.put_text(text)) for role, text in sent.items()])
            for case, sent in side.texts.items()
        ],
        "isAgent": name in document.agents,
        "code": [(n, store.put_code(text)) for n, text in profile.code.items()],
    }
