"""Plays a scenario's delay and faults at the server."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness_compare.agent_file import LaterFault
from harness_compare.scenario import Scenario, ScriptedFault
from harness_compare.server import faults
from harness_compare.server.faults import Answer, Fault, HttpError, ModelCall
from shared.llm import markers
from shared.llm.conversation import Reply

_SPOILERS: dict[str, Callable[[Reply], Answer]] = {
    "cut-reply": faults.cut_short,
    "dropped-connection": faults.Dropped,
    "unfinished-stream": faults.Unfinished,
    "stalled-stream": faults.stalled,
    "garbled-stream": faults.garbled,
    "interleaved-stream": faults.interleaved,
}


@dataclass
class Armed:
    """A fault, and how far it has got."""

    fault: ScriptedFault
    fired: int = 0
    answered: int = 0
    """Requests that got no fault at all since this one was armed."""

    def is_due(self, call: ModelCall, reply: Reply) -> bool:
        fault = self.fault
        return (
            self.answered >= (fault.skip if isinstance(fault, LaterFault) else 0)
            and (fault.always or self.fired < fault.times)
            and fault.on in ("any", _stage(call, reply))
            and fault.subtask in (None, call.asker.subtask)
        )


def fire(armed: Sequence[Armed], call: ModelCall, reply: Reply) -> ScriptedFault | None:
    """Uses up the first fault that is due."""
    for each in armed:
        if each.is_due(call, reply):
            each.fired += 1
            return each.fault
    for each in armed:
        each.answered += 1
    return None


def scripted(scenario: Scenario) -> Fault:
    armed = [Armed(fault) for fault in scenario.faults]

    async def play(call: ModelCall, answer: Answer) -> Answer:
        if scenario.delay_seconds:
            await asyncio.sleep(scenario.delay_seconds)
        if isinstance(answer, Reply) and (fault := fire(armed, call, answer)):
            return spoil(answer, fault)
        return answer

    return play


def _stage(call: ModelCall, reply: Reply) -> str | None:
    if call.asker.role in ("clerk", "supervisor"):
        return "gate"
    if call.asker.role in ("worker", "other"):
        return call.asker.role
    return "synthesis" if markers.find("synthesis", reply.content) else "plan"


def spoil(reply: Reply, fault: ScriptedFault) -> Answer:
    if fault.kind == "http-error":
        return HttpError(fault.status, retry_after=fault.retry_after)
    return _SPOILERS[fault.kind](reply)
