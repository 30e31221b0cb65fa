"""Brings a published harness's wording up to date, where that needs no new measurement."""

import ast
from typing import cast

from harness_compare import description
from harness_compare.cases import selection
from harness_compare.cases.scorecard import SCORECARD, checks, dimensions
from harness_compare.cases.scorecard.case import derive
from harness_compare.catalog.environments import Environment, Installation
from harness_compare.catalog.harnesses import Harness
from harness_compare.results import remedies
from harness_compare.results.document import Document, HarnessInfo
from harness_compare.results.rows import Result
from harness_compare.runner.case import Case, RuledOut, claimed
from harness_compare.runner.settings import Settings

_OBSERVED = ("versions", "packages", "python", "wire", "engine", "engine_note")


class Outdated(Exception):
    """Only a new measurement can describe the harness as it is now."""


def syntax(source: str) -> str | None:
    """The code without its comments, docstrings and layout."""
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return None
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [statement for statement in body if not _is_docstring(statement)]
    return ast.dump(tree)


def _is_docstring(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Constant(value=str())):
            return True
    return False


def changed_code(then: HarnessInfo, now: HarnessInfo) -> list[str]:
    old, new = (each.code | each.probe_code for each in (then, now))
    return [file for file in old | new if syntax(old.get(file, "")) != syntax(new.get(file, ""))]


def refreshed(published: Document, plain: Harness) -> Document:
    """The same measurements, with the code and the declarations that its folder has now."""
    document, configurations = published.model_copy(deep=True), [plain, *plain.remedies]
    if changed := document.harnesses.keys() ^ {each.name for each in configurations}:
        raise Outdated(f"the remedy {min(changed)} was added or removed")
    for harness in configurations:
        _refresh(document, harness)
    for row in (row for row in document.results if row.remedy):
        row.remedy = None
    remedies.link(document)
    return document


def _refresh(document: Document, harness: Harness) -> None:
    then, now = document.harnesses[harness.name], description.declared(harness)
    if files := changed_code(then, now):
        raise Outdated(f"{harness.name}: the code of {', '.join(files)} has changed")
    pins = harness.pinned_versions
    if moved := [name for name, version in then.versions.items() if pins.get(name) != version]:
        raise Outdated(f"{harness.name}: the pin of {', '.join(moved)} has changed")

    rows = {row.case: row for row in document.results if row.harness == harness.name}
    patterns = selection.of_patterns([], Settings(), everything=True)
    for case in (*selection.probes().values(), *patterns):
        if row := rows.get(case.name):
            _reword(row, case, harness.base if row.same_as else harness)
            if case.probe:
                document.questions[case.probe] = str(case.holds_when)
    if SCORECARD in rows:
        derived, now.checks = derive(harness, None, rows, [])
        for fact in (*dimensions.FROM_HARNESS, *checks.SCORES):
            rows[SCORECARD].facts[fact] = derived.facts[fact]
            rows[SCORECARD].unmeasured.pop(fact, None)
            if why := derived.unmeasured.get(fact):
                rows[SCORECARD].unmeasured[fact] = why
    if now.remedy:
        plain = {row.case: row for row in document.only(now.remedy.of).results}
        now.remedy.bytes = remedies.extra_bytes(rows, plain)
    observed = {field: getattr(then, field) for field in _OBSERVED}
    document.harnesses[harness.name] = now.model_copy(update=observed)


def _reword(row: Result, case: Case, harness: Harness) -> None:
    unsupported = _unsupported(case, harness)
    if harness.plain and row.status == "unsupported":
        unsupported = unsupported or _unsupported(case, harness.plain)
    if bool(unsupported) != (row.status == "unsupported"):
        change = "now" if unsupported else "no longer"
        raise Outdated(f"{harness.name}: {case.probe or case.name} is {change} unsupported")
    if unsupported:
        row.reason, row.source = unsupported.reason, unsupported.source
    row.note = harness.manifest.notes.get(case.probe or case.name)


def _unsupported(case: Case, harness: Harness) -> RuledOut | None:
    if claim := claimed(harness, case):
        return claim
    # What is unsupported follows from the manifest alone, so nothing need be installed.
    uninstalled = Installation(harness, cast(Environment, None), wire=harness.manifest.wire)
    unmet = filter(None, (need(uninstalled) for need in case.needs))
    return next((each for each in unmet if each.status == "unsupported"), None)
