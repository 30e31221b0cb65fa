"""Both patterns on a harness's `fake_model.py`, with no server. Run by its own interpreter."""

import asyncio
import importlib
import sys
import tempfile
from functools import partial
from pathlib import Path

from shared import approvals, prompts, recorder
from shared.contract import Decision
from shared.llm import markers

fake_model, fan_out, gate = (
    importlib.import_module(f"{sys.argv[1]}.{name}")
    for name in ("fake_model", "orchestrator_workers", "human_in_the_loop")
)


async def check_fan_out():
    answer = await fan_out.run(fake_model.make_model(), prompts.research_task("tides", 3))
    assert "3 findings" in answer and markers.make("synthesis") in answer, answer


async def check_gate(approved):
    model, store = fake_model.make_model(), Path(tempfile.mkdtemp())
    with recorder.in_memory() as effects:
        pending = await gate.start(model, prompts.payment_task("Acme", 5), store)
        assert [call.arguments for call in pending] == [{"recipient": "Acme", "amount": 5}]
        assert effects == []
        resume = partial(gate.resume, model, store)
        answer = await approvals.settle(pending, resume, lambda call: Decision(call, approved))
    assert len(effects) == approved, effects
    assert (markers.make("receipt") in answer) == approved, answer


async def main():
    await check_fan_out()
    await check_gate(approved=True)
    await check_gate(approved=False)
    print("both patterns ran")


asyncio.run(main())
