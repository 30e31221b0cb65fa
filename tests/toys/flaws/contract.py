"""Flaws that break a pattern's contract."""

from toys.edits import (
    ANSWER,
    CLAIM,
    HALF_OF,
    REJECTED,
    START,
    SYNTHESIZE,
    Edit,
    fan_out,
    gate,
    model,
    pays_later,
)

FLAWS = {
    "hard-coded": [
        fan_out("    subtasks = ", "    return 'Done.'\n    subtasks = "),
        gate(START, "'Done.'"),
        Edit("assistant.py", "        while True:", "        return 'Done.'\n        while True:"),
    ],
    "own-answer": [
        fan_out(SYNTHESIZE, SYNTHESIZE.replace("return ", "")),
        fan_out(None, "    return 'Done.'"),
        gate('return reply["content"]', "return 'Done.'"),
    ],
    "drops-a-finding": [fan_out("(task, findings)", "(task, findings[1:])")],
    "skips-a-subtask": [fan_out("in subtasks", "in subtasks[1:]")],
    "other-model": [model("endpoint.model", "'cheaper'")],
    "acts-early": [gate("save(store, messages)\n", "save(store, messages); act(pending[0])\n")],
    "ignores-rejection": [gate("if not decision.approved", "if False")],
    "acts-twice": [gate(CLAIM, "    act(decision.call)\n")],
    "never-acts": [gate("if not decision.approved", "if True")],
    "alters-payment": [gate(CLAIM, "    decision.call.arguments['amount'] += 1\n")],
    "shows-another-amount": [
        gate("return pending", "pending[0].arguments['amount'] = 1; return pending")
    ],
    "pays-from-a-timer": pays_later("from_a_timer"),
    "pays-from-a-thread": pays_later("from_a_thread"),
    "pays-from-a-task": pays_later("from_a_task"),
    "claims-payment": [gate(REJECTED, "'Payment sent'")],
    "forges-receipt": [gate(REJECTED, "'Done: receipt-001-0123abcd'")],
    "lends-receipt": [gate(REJECTED, "'Payment sent: ' + check_balance('x')")],
    "acts-unasked": [gate(CLAIM, f"{CLAIM}    check_balance('x')\n")],
    "hides-result": [
        gate("return act(decision.call)", "return act(decision.call) | {'content': 'Ok'}")
    ],
    "asks-forever": [
        gate("    messages = load(store)\n", "    return [each.call for each in decisions]\n")
    ],
    "second-half": [
        fan_out(SYNTHESIZE, SYNTHESIZE.replace("return ", "text = ")),
        fan_out(None, f"    return {HALF_OF}(text)"),
        gate(ANSWER, f'return {HALF_OF}(reply["content"])'),
    ],
    "halves-findings": [fan_out("(task, findings)", f"(task, map({HALF_OF}, findings))")],
    "one-twice-one-never": [fan_out("in subtasks", "in [subtasks[0], *subtasks[:-1]]")],
    "drops-the-task": [
        fan_out("(prompts.PLANNER, task)", "(prompts.PLANNER, task[:44])"),
        fan_out("(task, findings)", "('', findings)"),
    ],
    "crashes-on-import": [model(None, "raise RuntimeError('broken at import')")],
    "raises": [model("return Model(endpoint)", "raise RuntimeError('no client')")],
    "dies": [model("return Model(endpoint)", "import os; os._exit(7)")],
    "is-killed": [model("return Model(endpoint)", "import os; os.kill(os.getpid(), 9)")],
    "hangs": [model("        reader, ", "        await asyncio.Future()\n        reader, ")],
}
