import asyncio

from pydantic import BaseModel

from shared import prompts

from .model import Model, complete


class Plan(BaseModel):
    subtasks: list[str]


async def ask(model: Model, instructions: str, request: str) -> str:
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": request}]
    return (await complete(model, messages)).choices[0].message.content or ""


async def plan(model: Model, task: str) -> list[str]:
    completion = await model.client.chat.completions.parse(
        model=model.name,
        messages=[
            {"role": "system", "content": prompts.PLANNER},
            {"role": "user", "content": task},
        ],
        response_format=Plan,
    )
    parsed = completion.choices[0].message.parsed
    if parsed is None:
        raise ValueError("the model gave no plan")
    return parsed.subtasks


async def run(model: Model, task: str) -> str:
    subtasks = await plan(model, task)
    findings = await asyncio.gather(*(ask(model, prompts.WORKER, each) for each in subtasks))
    return await ask(model, prompts.SYNTHESIZER, prompts.synthesis_request(task, findings))
