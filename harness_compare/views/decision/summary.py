"""A choice, for programs."""

from dataclasses import asdict
from typing import Any

from harness_compare.cases import themes
from harness_compare.results import choice
from harness_compare.results.choice import Candidate
from harness_compare.results.rows import Result
from harness_compare.views import probes
from harness_compare.views.decision import candidates
from harness_compare.views.decision.record import Decision, not_measured


def data(decision: Decision) -> dict[str, Any]:
    document, found, pick = decision.document, decision.found, decision.pick
    every = [*found, *filter(None, [pick])]
    return {
        "needs": decision.questions,
        "measured": min(origin.created for origin in document.measured),
        "no_framework_needed": choice.baseline_suffices(document, found),
        **{each: [c.framework for c in found if c.standing == each] for each in choice.BEST_FIRST},
        "configurations": {c.framework: c.configuration for c in found},
        "remedies": {
            c.configuration: remedy.model_dump()
            for c in every
            if (remedy := document.info(c.configuration).remedy)
        },
        "violations": {c.framework: candidates.violations(c) for c in found if c.violations},
        "wires": {name: info.wire for name, info in document.harnesses.items()},
        "evidence": {c.framework: _evidence(c) for c in found},
        "near_misses": {c.framework: c.unmet[0] for c in found if c.misses_by_one},
        "elsewhere": {
            c.configuration: {
                probe: candidates.answer(row).text
                for probe, row in choice.elsewhere(document, c).items()
            }
            for c in every
        },
        "costs": {c.configuration: asdict(candidates.cost(document, c)) for c in every},
        "not_proven": {need: themes.guide(need).not_proven or None for need in decision.questions},
        "not_measured": dict(not_measured(decision)),
        "pick": pick
        and {
            "framework": pick.framework,
            "configuration": pick.configuration,
            "standing": pick.standing,
            "unmet": pick.unmet,
            "violations": candidates.violations(pick),
            "evidence": _evidence(pick),
        },
    }


def _evidence(candidate: Candidate) -> dict[str, str]:
    return {need: _words(row) for need, row in candidate.evidence.items()}


def _words(result: Result | None) -> str:
    if result is None:
        return "not run"
    said = probes.explanation(result, with_remedy=False).removeprefix("yes: ")
    return f"{said} ({result.source})" if result.source else said
