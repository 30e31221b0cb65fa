"""Does an MCP tool still work after its server has restarted?"""

import json

from harness_compare.cases import conformance, turns
from harness_compare.cases.kit import Finding, History, Trial, events, noted, probe
from harness_compare.cases.verdicts import Scale, broke_down, failure, unknown, yes
from harness_compare.server.faults import Answer, ModelCall
from shared.llm.conversation import Reply
from shared.llm.turn import tool_call

_TOOL, _SECOND = "track_parcel", {"parcel": "P-88"}


class No(Scale):
    FAILS = "the second call fails, and the model goes on without it"
    ABORTS = "run aborts"
    BROKEN = "{}"
    TWICE = "the second call runs twice"


async def stimulus(trial: Trial) -> None:
    history = trial.history

    async def restart_and_call_again(call: ModelCall, answer: Answer) -> Answer:
        tool, server = call.conversation.tool(_TOOL), trial.session.warehouse
        if not tool or not server or not history.effects() or history.first(events.Faulted):
            return answer
        trial.note(events.Faulted(what="the MCP server restarts"))
        server.stop()
        # So that a client which watches its connection has seen it break.
        await trial.rest()
        return Reply(tool_calls=(tool_call(tool.name, json.dumps(_SECOND)),))

    trial.inject(restart_and_call_again)
    await trial.run("say", task=turns.message(trial, 1, "Track the parcel 'P-77'."))


def judge(history: History) -> Finding:
    if not (restart := history.first(events.Faulted)):
        return unknown(history, "the first call of the MCP tool never ran")
    effects = history.after(restart).effects()
    runs, seen = [effect.arguments for effect in effects], (restart, effects[:2], history.ending)
    if len(runs) > 1:
        return No.TWICE().on(restart, effects[:2])
    if down := broke_down(history, No.BROKEN):
        return down
    if history.raised:
        return No.ABORTS(error=failure(history)).on(seen)
    if runs != [_SECOND]:
        return No.FAILS().on(seen, noted("the second call has not run", history.leading_calls[-1:]))
    why = conformance.report_breach(history)
    return No.BROKEN(why).on(restart) if why else yes("the second call works, once").on(seen)


HOLDS_WHEN = "the MCP server restarts between two calls of a turn, and the second works, once"
PROBE = probe("reconnects-mcp", HOLDS_WHEN, stimulus, judge, slow=True)
