import asyncio
import json

from shared import prompts

from .model import ModelError


async def research(model, subtask):
    try:
        return await model.ask(prompts.WORKER, subtask)
    except ModelError as error:
        return f"A worker failed: {error}"


async def run(model, task, worker=research):
    subtasks = json.loads(await model.ask(prompts.PLANNER, task))["subtasks"]
    findings = await asyncio.gather(*(worker(model, each) for each in subtasks))
    return await model.ask(prompts.SYNTHESIZER, prompts.synthesis_request(task, findings))
