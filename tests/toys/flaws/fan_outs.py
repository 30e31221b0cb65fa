"""Flaws of a fan-out, its usage and its trace."""

from toys.edits import (
    FIRST_GAP,
    GATHER,
    HALVES_TWICE,
    IN_TURN,
    SHIELDED,
    START,
    capabilities,
    fan_out,
    gate,
    under_a_cap,
)

# The report of the cancel is slow to come, as on a busy machine, and a last call overtakes it.
CALLS_AS_IT_IS_CANCELLED = """
import asyncio, time
from shared import recorder
_start, _report = start, recorder.report

def report(kind, **data):
    time.sleep(0.5 * (kind == "cancelled"))
    return _report(kind, **data)

async def start(model, *rest):
    recorder.report = report
    try:
        return await _start(model, *rest)
    except asyncio.CancelledError:
        await model.ask("Sum up.", "It was cancelled.")
"""

FLAWS = {
    "sequential": [fan_out(GATHER, IN_TURN)],
    "halves-sent-twice": [fan_out(GATHER, HALVES_TWICE)],
    # No flaw: its last worker waits for a timer, as when an engine retries a task that it lost.
    "starts-one-late": [
        fan_out(
            "    try:\n", "    await asyncio.sleep(1.5 * ('subtask-040' in subtask))\n    try:\n"
        )
    ],
    "resumes-from-first-gap": [
        capabilities("if not (store / subtask).exists()", "if gap(model, store / subtask)"),
        capabilities(None, FIRST_GAP),
    ],
    "shows-siblings": [fan_out("worker(model, each)", "worker(model, f'{subtasks} {each}')")],
    "ignores-cap": [capabilities("Semaphore(limit)", "Semaphore(99)")],
    "cap-too-tight": [capabilities("Semaphore(limit)", "Semaphore(1)")],
    "worker-aborts-run": [fan_out('return f"A worker failed: {error}"', "raise")],
    "hides-failure": [fan_out('f"A worker failed: {error}"', "''")],
    "speaks-of-errors": [
        fan_out('f"A worker failed: {error}"', "''"),
        fan_out("(task, findings)", "(task + ' Point out any errors.', findings)"),
    ],
    "calls-failure-success": [fan_out('f"A worker failed: {error}"', "'Done without errors.'")],
    "failure-costs-a-sibling": [
        fan_out(
            "(task, findings)", "(task, findings[1:] if 'failed' in str(findings) else findings)"
        )
    ],
    "two-at-a-time": [
        fan_out(
            GATHER,
            "[f for n in range(0, len(subtasks), 2) for f in "
            + GATHER.replace("in subtasks", "in subtasks[n : n + 2]")
            + "]",
        )
    ],
    "cap-loses-findings": under_a_cap(
        "finding = await research(model, subtask)\n"
        "            return finding if subtask[25:28] < '005' else ''"
    ),
    "cap-is-always-4": [capabilities("Semaphore(limit)", "Semaphore(4)")],
    "cap-leaks-a-little": [capabilities("Semaphore(limit)", "Semaphore(limit + 2)")],
    "resumes-with-gaps": [
        capabilities(
            "resume_fan_out = start_fan_out",
            "async def resume_fan_out(model, task, store):\n"
            "    for saved in store.iterdir():\n"
            "        saved.write_text('')\n"
            "    return await start_fan_out(model, task, store)",
        )
    ],
    "forgets-findings": [capabilities("if not (store / subtask).exists()", "if True")],
    "fan-out-outlives-cancel": [
        fan_out(None, "_run = run\nrun = lambda *given: shielded(_run(*given))"),
        fan_out(None, SHIELDED),
    ],
    "agent-outlives-cancel": [
        gate(START, f"await shielded({START.removeprefix('await ')})"),
        gate(None, SHIELDED),
    ],
    "calls-as-it-is-cancelled": [gate(None, CALLS_AS_IT_IS_CANCELLED)],
    "uncounted-workers": [
        fan_out("model.ask(prompts.WORKER", "aside(model).ask(prompts.WORKER"),
        fan_out(None, "import copy\naside = copy.deepcopy"),
    ],
    "counts-twice": [
        capabilities("    return Usage", "    model.usage += model.usage\n    return Usage")
    ],
    "fixed-usage": [
        capabilities(
            "    return Usage(",
            "    kept = __import__('pathlib').Path(__file__ + '.usage')\n"
            "    kept.exists() or kept.write_text(repr(dict(model.usage)))\n"
            "    model.usage = eval(kept.read_text())\n"
            "    return Usage(",
        )
    ],
    "trace-per-call": [capabilities('"chat", attributes', '"chat", {"no": "parent"}, attributes')],
}
