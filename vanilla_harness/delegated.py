"""The least code in which the model calls the researcher as a tool."""

import asyncio
import json
import sys
from typing import Any

from shared import prompts
from shared.contract import Replacements

from .model import Model, complete
from .orchestrator_workers import ask

RESEARCHER = {
    "type": "function",
    "function": {
        "name": prompts.WORKER_NAME,
        "description": prompts.WORKER_DESCRIPTION,
        "parameters": {
            "type": "object",
            "properties": {"subtask": {"type": "string"}},
            "required": ["subtask"],
        },
    },
}


async def run(model: Model, task: str, limit: int = sys.maxsize) -> str:
    slots = asyncio.Semaphore(limit)

    async def research(call: Any) -> dict[str, str]:
        subtask = json.loads(call.function.arguments)["subtask"]
        async with slots:
            finding = await ask(model, prompts.WORKER, subtask)
        return {"role": "tool", "tool_call_id": call.id, "content": finding}

    messages: list[Any] = [
        {"role": "system", "content": prompts.ORCHESTRATOR},
        {"role": "user", "content": task},
    ]
    while True:
        reply = (await complete(model, messages, tools=[RESEARCHER])).choices[0].message
        if not reply.tool_calls:
            return reply.content or ""
        messages.append(reply.to_dict(exclude_none=True))
        messages += await asyncio.gather(*map(research, reply.tool_calls))


REPLACES: Replacements = {"orchestrator_workers.run": run, "capabilities.run_capped": run}
