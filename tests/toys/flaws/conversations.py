"""Flaws of the assistant, the hand-off and the pipeline, and of how a run ends or falls back."""

from functools import partial

from toys.edits import Edit, assistant, capabilities, gate
from toys.flaws.interruptions import ADD, SAVES_THE_CALL

handoff, pipeline = partial(Edit, "handoff.py"), partial(Edit, "pipeline.py")
fallback, warehouse = partial(Edit, "fallback.py"), partial(Edit, "warehouse.py")

LOAD = "messages = json.loads(file.read_text()) if file.exists() else opening"
ASK = "await stream(model, messages, tools, tell)"
EXECUTE = "group.create_task(execute(call, warehouse, tell))"
TELL_TEXT = '                    tell("text", words)\n'
FRAGMENT = '+= piece["function"]["arguments"]'
WHOLE = '    return {"role": "assistant"'
RAISE = 'raise ModelError(json.loads(await reader.read())["error"]["message"])'
RECONNECT = "            self.connect()\n"
SECOND_TRY = '            answer = self.send("tools/call", params, id=4)\n'
EDIT = "as_edited(each) if each.edited else each"
APPROVED = "if prompts.is_approved(review):"


def on_overflow(*statements):
    body = "".join(f"        {each}\n" for each in statements)
    helper = (
        "async def fitting(model, messages, tools, tell):\n"
        f"    try:\n        return {ASK}\n    except ModelError:\n{body}"
    )
    return [
        assistant(f"reply := {ASK}", "reply := await fitting(model, messages, tools, tell)"),
        assistant(None, helper),
    ]


def on_tool_error(content):
    helper = (
        "async def caught(call, *rest):\n    try:\n        return await execute(call, *rest)\n"
        f"    except ValueError as error:\n        return result(call['id'], {content})"
    )
    return [assistant(EXECUTE, EXECUTE.replace("execute", "caught")), assistant(None, helper)]


FLAWS = {
    "forgets-turns": [assistant(LOAD, "messages = opening")],
    "keeps-turns-in-memory": [
        assistant(LOAD, "messages = KEPT.setdefault(conversation, opening)"),
        assistant(None, "KEPT = {}"),
    ],
    "leaves-out-a-tool": [assistant(None, 'del TOOLS["open_ticket"]')],
    "tells-nothing": [assistant(ADD, f"{ADD}        tell = lambda *_: None\n")],
    "one-history": [
        assistant(LOAD, "messages = KEPT.setdefault('all', opening)[:]"),
        assistant(
            "file.write_text(json.dumps(messages))",
            "KEPT['all'] += messages[-4:][-len(messages) + 1 :]",
        ),
        assistant(None, "KEPT = {}"),
    ],
    "one-listener": [
        assistant(ADD, f"{ADD}        TELL[:], tell = [tell], lambda *told: TELL[0](*told)\n"),
        assistant(None, "TELL = []"),
    ],
    "one-run-at-a-time": [
        assistant(ADD, f"{ADD}        assert BUSY.setdefault(0, conversation) == conversation\n"),
        assistant(None, "BUSY = {}"),
    ],
    "gathers-the-stream": [
        assistant(TELL_TEXT, ""),
        assistant(WHOLE, f'    tell("text", text)\n{WHOLE}'),
    ],
    "tells-only-the-start": [
        assistant(TELL_TEXT, f"                    if text == words:\n    {TELL_TEXT}")
    ],
    "adds-to-the-last-call": [
        assistant(
            'calls.setdefault(piece["index"], piece)',
            'calls.setdefault(piece["index"] if "id" in piece else max(calls), piece)',
        )
    ],
    "keeps-one-call": [assistant("[*calls.values()] or None", "[*calls.values()][:1] or None")],
    "swaps-fragments": [
        assistant(FRAGMENT, f'{FRAGMENT}.replace("1001", "2002")'),
    ],
    "trims-old-turns": on_overflow("del messages[1:-3]", f"return {ASK}"),
    "trims-a-call-alone": on_overflow("del messages[1:-5]", f"return {ASK}"),
    "trims-the-question": on_overflow("del messages[5:-2]", f"return {ASK}"),
    "insists-on-overflow": on_overflow("return await fitting(model, messages, tools, tell)"),
    "hides-overflow": on_overflow(
        "return {'role': 'assistant', 'content': 'Done.', 'tool_calls': None}"
    ),
    "vague-on-overflow": [assistant(RAISE, "raise ModelError(status)")],
    "tells-model-of-error": on_tool_error("str(error)"),
    "hides-tool-error": on_tool_error("'Done.'"),
    "error-leaves-call-open": [SAVES_THE_CALL],
    "never-reconnects": [warehouse(RECONNECT, "")],
    "gives-up-on-mcp": [warehouse(RECONNECT, "            return 'The tool is away.'\n")],
    "calls-mcp-twice": [warehouse(SECOND_TRY, SECOND_TRY * 2)],
    "leaves-siblings-running": [
        assistant(
            "    async with asyncio.TaskGroup() as group:\n",
            "    return await asyncio.gather(*(execute(c, warehouse, tell) for c in calls))\n"
            "    async with asyncio.TaskGroup() as group:\n",
        )
    ],
    "guardrail-leaves-run": [capabilities("        running.cancel()\n", "")],
    "guardrail-always-trips": [
        capabilities("await asyncio.to_thread(trips):", "await asyncio.to_thread(trips) or True:")
    ],
    "timeout-leaves-run": [
        capabilities(
            None,
            "async def run_with_timeout(model, task, store, seconds):\n"
            "    running = asyncio.shield(start(model, task, store))\n"
            "    return await asyncio.wait_for(running, seconds)",
        )
    ],
    # Its first limit strikes before the model is asked, as on a busy machine.
    "starts-late-and-outlives-timeout": [
        capabilities(
            None,
            "async def run_with_timeout(model, task, store, seconds):\n"
            "    if seconds == 2:\n"
            "        await model.ask('Give this a title.', task)\n"
            "        raise TimeoutError\n"
            "    running = asyncio.shield(start(model, task, store))\n"
            "    return await asyncio.wait_for(running, 1)",
        )
    ],
    "ignores-edit": [gate(EDIT, "each")],
    "rejects-an-edit": [gate(EDIT, "replace(each, approved=False)")],
    "never-falls-back": [fallback("Either(model, second)", "model")],
    "begins-with-the-second": [fallback("Either(model, second)", "second")],
    "falls-back-from-the-start": [
        fallback(
            "    return await start(Either(model, second), task, store)",
            "    try:\n        return await start(model, task, store)\n"
            "    except Exception:\n        return await start(second, task, store)",
        )
    ],
    "always-billing": [handoff('SPECIALISTS[call["function"]["name"]]', "prompts.BILLING")],
    "hands-over-no-message": [
        handoff("ask(model, specialist, said)", "ask(model, specialist, said[:1])")
    ],
    "hands-over-last-message": [
        handoff("ask(model, specialist, said)", "ask(model, specialist, said[-1:])"),
        handoff(
            "        said.append(reply)\n", "        said, specialist = [*said, reply], None\n"
        ),
    ],
    "triage-has-last-word": [
        handoff(
            "        said.append(reply)\n",
            "        said.append(reply)\n        await ask(model, prompts.TRIAGE, said)\n",
        )
    ],
    "always-two-rounds": [pipeline(APPROVED, "if _ == 1:")],
    "ignores-review": [pipeline(APPROVED, "if True:")],
    "drops-review": [pipeline("prompts.revision_request(task, draft, review)", "task")],
    "returns-review": [pipeline("return draft", "return review")],
}
