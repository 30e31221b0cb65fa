from workflows import step

from shared.contract import Remedies

from .orchestrator_workers import Finding, Research, Subtask


class Wide(Research):
    @step(num_workers=64)
    async def work(self, ev: Subtask) -> Finding:  # type: ignore[override]
        return await Research.work(self, ev)


REMEDIES: Remedies = {
    "wide": {"orchestrator_workers.Research": Wide},
    "saved-context": "saved_context",
    "hardened": "hardened",
}
