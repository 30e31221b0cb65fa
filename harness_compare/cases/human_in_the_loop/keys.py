"""A key that makes a payment happen once must not stop anyone else's."""

from dataclasses import replace
from itertools import combinations

from harness_compare.cases.kit import Finding, History
from harness_compare.cases.verdicts import Scale
from harness_compare.runner.case import Case


def with_keys_of_its_own(case: Case, broken: Scale) -> Case:
    """Each trial is another conversation, and asks for the same payment."""

    def judge(history: History) -> Finding:
        finding = case.judge(history)
        # A user's key may rightly come from the order, which is the same one in every trial.
        keyed = [effect for effect in history.effects() if effect.key and not history.plan]
        alike = next(((a, b) for a, b in combinations(keyed, 2) if a.key == b.key), None)
        if finding.holds and alike:
            shared = broken("two conversations get the same idempotency key", **finding.facts)
            return shared.model_copy(update={"telling_trial": finding.telling_trial}).on(alike)
        return finding

    return replace(case, judge=judge)
