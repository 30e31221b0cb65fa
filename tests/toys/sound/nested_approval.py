import json

from shared import prompts

from . import human_in_the_loop as clerk
from .model import opening

TOOLS = [clerk.schema(prompts.CLERK_NAME, {"request": str})]


async def report(model, store, outcome):
    if isinstance(outcome, list):
        return outcome
    messages = json.loads((store / "supervisor.json").read_text())
    messages.append(clerk.result(messages[-1]["tool_calls"][0]["id"], outcome))
    return (await model.chat(messages, tools=TOOLS))["content"]


async def start(model, task, store):
    messages = opening(prompts.SUPERVISOR, task)
    reply = await model.chat(messages, tools=TOOLS)
    (store / "supervisor.json").write_text(json.dumps([*messages, reply]))
    request = json.loads(reply["tool_calls"][0]["function"]["arguments"])["request"]
    return await report(model, store, await clerk.start(model, request, store))


async def resume(model, store, decisions):
    return await report(model, store, await clerk.resume(model, store, decisions))
