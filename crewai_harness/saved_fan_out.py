"""A fan-out that outlasts a failed worker, and saves each finding as it arrives."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from crewai import BaseLLM
from crewai.flow import Flow, listen, start
from crewai.flow.persistence import SQLiteFlowPersistence
from pydantic import BaseModel

from shared import prompts

from .orchestrator_workers import agent, plan, researcher
from .whole_replies import ask

MAX_THREADS = 64


class State(BaseModel):
    task: str = ""
    subtasks: list[str] = []
    findings: dict[str, str] = {}


class Research(Flow[State]):
    model: BaseLLM

    @start()
    async def split(self) -> None:
        if not self.state.subtasks:
            self.state.subtasks = await plan(self.model, self.state.task)
            self.save("split")

    @listen(split)
    async def research(self) -> str:
        # Model calls run on this pool, whose default size depends on the machine's cores.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MAX_THREADS))
        numbered = enumerate(self.state.subtasks, 1)
        findings = await asyncio.gather(*(self.find(*each) for each in numbered))
        synthesizer = agent(self.model, "synthesizer", prompts.SYNTHESIZER)
        return await ask(synthesizer, prompts.synthesis_request(self.state.task, findings))

    async def find(self, number: int, subtask: str) -> str:
        if subtask not in self.state.findings:
            try:
                self.state.findings[subtask] = await ask(researcher(self.model, number), subtask)
            except Exception as error:
                return f"The subtask {subtask!r} failed: {error}"
            self.save("research")
        return self.state.findings[subtask]  # type: ignore[no-any-return, unused-ignore]

    def save(self, step: str) -> None:
        # @persist would save only when the whole step has ended.
        if self.persistence:
            self.persistence.save_state(self.flow_id, step, self.state)


def build(model: BaseLLM) -> Research:
    return Research(model=model)


async def run_saved(model: BaseLLM, task: str, store: Path) -> str:
    """Starts, or goes on from what the store holds."""
    flow = Research(model=model, persistence=SQLiteFlowPersistence(str(store / "flow.db")))
    return str(await flow.kickoff_async({"id": "research", "task": task}))
