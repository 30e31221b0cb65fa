"""Brings a published harness's wording up to date, where that needs no new measurement."""

import ast
from typing import cast

from harness_compare import description
from harness_compare.cases import selection
from harness_compare.cases.scorecard import SCORECARD, checks, dimensions
from harness_compare.cases.scorecard.case import derive
from harness_compare.catalog.environments import Environment, Installation
from harness_compare.catalog.harnesses import Harness
from harness_compare.results.document import Document, HarnessInfo, Result
from harness_compare.runner.case import Case, RuledOut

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
    return [
        file
        for file in {**then.code, **now.code}
        if syntax(then.code.get(file, "")) != syntax(now.code.get(file, ""))
    ]


def refreshed(published: Document, harness: Harness) -> Document:
    """The same measurements, with the code and the declarations that its folder has now."""
    document = published.model_copy(deep=True)
    then, now = document.harnesses[harness.name], description.declared(harness)
    if files := changed_code(then, now):
        raise Outdated(f"{harness.name}: the code of {', '.join(files)} has changed")
    pins = harness.pinned_versions
    if moved := [name for name, version in then.versions.items() if pins.get(name) != version]:
        raise Outdated(f"{harness.name}: the pin of {', '.join(moved)} has changed")

    rows = {row.case: row for row in document.results}
    for name, probe in selection.probes().items():
        if probe.name in rows:
            _reword(rows[probe.name], probe, harness)
            document.questions[name] = str(probe.holds_when)
    derived, now.checks = derive(harness, None, rows, [])
    for fact in (*dimensions.FROM_HARNESS, *checks.SCORES):
        rows[SCORECARD].facts[fact] = derived.facts[fact]
    observed = {field: getattr(then, field) for field in _OBSERVED}
    document.harnesses[harness.name] = now.model_copy(update=observed)
    return document


def _reword(row: Result, probe: Case, harness: Harness) -> None:
    unsupported = _unsupported(probe, harness)
    if bool(unsupported) != (row.status == "unsupported"):
        change = "now" if unsupported else "no longer"
        raise Outdated(f"{harness.name}: {probe.probe} is {change} unsupported")
    if unsupported:
        row.reason, row.source = unsupported.reason, unsupported.source
    elif not row.holds:
        offered = harness.manifest.remedies.get(str(probe.probe))
        if bool(offered) != bool(row.remedy):
            raise Outdated(f"{harness.name}: a remedy for {probe.probe} was added or removed")
        if offered and row.remedy:
            row.remedy.what, row.remedy.source = offered.what, offered.source


def _unsupported(probe: Case, harness: Harness) -> RuledOut | None:
    if claim := harness.manifest.unsupported.get(str(probe.probe)):
        return RuledOut("unsupported", claim.reason, claim.source)
    # What is unsupported follows from the manifest alone, so nothing need be installed.
    uninstalled = Installation(harness, cast(Environment, None))
    unmet = filter(None, (need(uninstalled) for need in probe.needs))
    return next((each for each in unmet if each.status == "unsupported"), None)
