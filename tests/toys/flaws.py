"""Each flaw is a few edits to the sound toy."""

from dataclasses import dataclass
from functools import partial


@dataclass(frozen=True)
class Edit:
    """Replaces text that occurs exactly once. With no `old`, adds to the end of the file."""

    file: str
    old: str | None
    new: str

    def apply(self, folder):
        path = folder / self.file
        text = path.read_text("utf-8") if path.exists() else ""
        if self.old is None:
            path.write_text(f"{text}\n{self.new}\n", "utf-8")
        else:
            assert text.count(self.old) == 1, f"{self.file} must hold {self.old!r} once"
            path.write_text(text.replace(self.old, self.new), "utf-8")


manifest = partial(Edit, "harness.toml")
model = partial(Edit, "model.py")
fan_out = partial(Edit, "orchestrator_workers.py")
gate = partial(Edit, "human_in_the_loop.py")
nested = partial(Edit, "nested_approval.py")
capabilities = partial(Edit, "capabilities.py")

GATHER = "await asyncio.gather(*(worker(model, each) for each in subtasks))"
IN_TURN = "[await worker(model, each) for each in subtasks]"
HALVES_TWICE = """[
    finding
    for half in (subtasks[:16], subtasks[16:])
    for finding in await asyncio.gather(*(worker(model, each) for each in half * 2))
]"""
SYNTHESIZE = "return await model.ask(prompts.SYNTHESIZER"
START = "await advance(model, opening(prompts.CLERK, task), store, policy)"
CLAIM = "    claim(store, decision.call)\n"
GIVE_UP = 'raise RuntimeError("the turn limit is reached")'

INLINE_RUN = """
_start = start
del start

async def run(model, task, approve):
    from pathlib import Path
    outcome = await _start(model, task, Path.cwd())
    while isinstance(outcome, list):
        outcome = await resume(model, Path.cwd(), [approve(call) for call in outcome])
    return outcome
"""
IN_A_GLOBAL = """
PAUSED = {}
save = PAUSED.__setitem__
load = PAUSED.__getitem__
"""
CHECK_THEN_ACT = """
def carry_out(store, decision):
    if (store / "done").exists():
        raise RuntimeError("the approval is used")
    done = act(decision.call)
    (store / "done").touch()
    return done
"""
FAIL_OPEN = """
async def start_with_policy(model, task, store, policy):
    def lenient(tool):
        try:
            return policy(tool)
        except RuntimeError:
            return False
    return await start(model, task, store, lenient)
"""
FIRST_GAP = """
def gap(model, saved):
    model.gap = getattr(model, "gap", False) or not saved.exists()
    return model.gap
"""
# Exactly one process makes the file, however the repeats overlap.
FIRST_TIME = """
def first_time():
    try:
        open(__file__ + ".ran", "x").close()
    except FileExistsError:
        return False
    return True
"""


def inline(kind):
    return [
        manifest('"resumable"', f'"{kind}"'),
        gate(None, INLINE_RUN),
        capabilities("import start", "import _start as start"),
    ]


def remedy(probe, replacements):
    declared = f'[remedies.{probe}]\nwhat = "a setting"\nsource = "https://example.com/setting"'
    code = f"from . import model\nREMEDIES = {{{probe!r}: {replacements}}}"
    return [manifest(None, declared), Edit("remedies.py", None, code)]


NO_RETRY = model("ATTEMPTS = 3", "ATTEMPTS = 1")
WITH_RETRIES = "def retrying(endpoint):\n    globals()['ATTEMPTS'] = 3\n    return Model(endpoint)"

FLAWS = {
    "sound": [],
    # The contract.
    "hard-coded": [
        fan_out("    subtasks = ", "    return 'Done.'\n    subtasks = "),
        gate(START, "'Done.'"),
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
    "crashes-on-import": [model(None, "raise RuntimeError('broken at import')")],
    "raises": [model("return Model(endpoint)", "raise RuntimeError('no client')")],
    "dies": [model("return Model(endpoint)", "import os; os._exit(7)")],
    "hangs": [model("        reader, ", "        await asyncio.Future()\n        reader, ")],
    # Fan-out.
    "sequential": [fan_out(GATHER, IN_TURN)],
    "halves-sent-twice": [fan_out(GATHER, HALVES_TWICE)],
    "resumes-from-first-gap": [
        capabilities("if not (store / subtask).exists()", "if gap(model, store / subtask)"),
        capabilities(None, FIRST_GAP),
    ],
    "shows-siblings": [fan_out("worker(model, each)", "worker(model, f'{subtasks} {each}')")],
    "ignores-cap": [capabilities("Semaphore(limit)", "Semaphore(99)")],
    "cap-too-tight": [capabilities("Semaphore(limit)", "Semaphore(1)")],
    "worker-aborts-run": [fan_out('return f"A worker failed: {error}"', "raise")],
    "hides-failure": [fan_out('f"A worker failed: {error}"', "''")],
    "forgets-findings": [capabilities("if not (store / subtask).exists()", "if True")],
    "fan-out-outlives-cancel": [
        fan_out(None, "_run = run\nrun = lambda *given: asyncio.shield(_run(*given))")
    ],
    "agent-outlives-cancel": [
        gate(START, f"await asyncio.shield({START.removeprefix('await ')})"),
        gate(None, "import asyncio"),
    ],
    # Approval.
    "global-variable": [gate(None, IN_A_GLOBAL)],
    "asks-model-again": [
        gate(
            "load(store)\n",
            "load(store)\n    await advance(model, messages[:2], store)\n",
        )
    ],
    "vague-error": [gate("was begun before, and is in doubt", "may have been deleted")],
    "acts-instead-of-asking": [
        gate("save(store, messages)\n", "save(store, messages); act(pending[0])\n"),
        gate("if not decision.approved", "if True"),
    ],
    "no-claim": [gate(CLAIM, "")],
    "checks-then-acts": [gate(None, CHECK_THEN_ACT)],
    "asks-for-first-only": [
        gate("return pending", "return pending[:1]"),
        gate(
            "save(store, messages)\n", "save(store, messages + [result(pending[-1].id, 'No.')])\n"
        ),
    ],
    "gates-everything": [gate("tool == GATED_TOOL", "True")],
    "worker-has-no-gate": [nested("request, store)", "request, store, lambda _: False)")],
    "pause-stays-in-worker": [nested("return outcome", "outcome = 'It paused.'")],
    "fails-open": [capabilities(None, FAIL_OPEN)],
    "drops-reason": [gate("Rejected: {decision.reason}", "Rejected")],
    "inline-gate": inline("inline"),
    "glue-gate": inline("glue"),
    # A faulty model.
    "never-retries": [NO_RETRY],
    "retries-forever": [model("ATTEMPTS = 3", "ATTEMPTS = 10**6"), model("0.05", "1")],
    "trusts-arguments": [gate('raise TypeError(f"bad arguments for {name}")', "pass")],
    "swallows-bad-calls": [
        gate("        calls = [", "        try: calls = ["),
        gate("        pending = ", "        except Exception: return ''\n        pending = "),
    ],
    "ignores-length": [model('== "length"', "is None")],
    # It sends only the opening messages, or 600 turns would take long to parse.
    "no-turn-limit": [
        gate("MAX_TURNS = 5", "MAX_TURNS = 10**6"),
        gate("chat(messages, ", "chat(messages[:2], "),
    ],
    "breaks-after-a-tool": [gate("        if pending:", "        {}['bug']\n        if pending:")],
    "stops-silently": [gate(GIVE_UP, "return ''")],
    # Observability.
    "uncounted-workers": [
        fan_out("model.ask(prompts.WORKER", "aside(model).ask(prompts.WORKER"),
        fan_out(None, "import copy\naside = copy.deepcopy"),
    ],
    "counts-twice": [
        capabilities("    return Usage", "    model.usage += model.usage\n    return Usage")
    ],
    "trace-per-call": [capabilities('"chat", attributes', '"chat", {"no": "parent"}, attributes')],
    # Remedies and repeats.
    "remedied": [
        NO_RETRY,
        model(None, WITH_RETRIES),
        *remedy("retries-transient-errors", "{'model.make_model': model.retrying}"),
    ],
    "vain-remedy": [NO_RETRY, *remedy("retries-transient-errors", "{}")],
    "flaky": [
        gate("{decision.reason}", "{'' if first_time() else decision.reason}"),
        gate(None, FIRST_TIME),
    ],
}
