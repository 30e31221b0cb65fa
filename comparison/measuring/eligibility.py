"""Says when a case cannot apply to a harness, before anything runs."""

from comparison.cases.case import Case
from comparison.evidence.results import Result, Status
from comparison.harnesses.catalog import Harness
from comparison.harnesses.engines import Engine


def ruled_out(
    case: Case, harness: Harness, engine: Engine | None, other_versions: bool
) -> Result | None:
    manifest, gate = harness.manifest, harness.manifest.gate

    def row(status: Status, reason: str, source: str | None = None) -> Result:
        return Result(
            harness=harness.name, case=case.name, status=status, reason=reason, source=source
        )

    if claim := manifest.unsupported.get(case.probe or ""):
        return row("unsupported", claim.reason, claim.source)
    if "native gate" in case.needs and gate.kind == "glue":
        return row("unsupported", "no native tool approval: the gate is our glue", gate.source)
    if "resumable gate" in case.needs and gate.kind == "inline":
        return row("unsupported", "the gate is inline: a pause ends with its process", gate.source)
    if "real engine" in case.needs and engine and not engine.real:
        reason = f"no timing or durability result is taken from the {engine.name} engine"
        return row("skipped", reason)
    if "engine restart" in case.needs and engine and engine.running:
        return row("skipped", f"it kills the engine, and this {engine.name} is your own")
    if "other versions" in case.needs and not other_versions:
        return row("skipped", "it needs --with or --latest")
    return None
