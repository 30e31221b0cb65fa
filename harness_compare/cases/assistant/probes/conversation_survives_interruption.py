"""Can a conversation go on after a kill has left a tool call without its result?"""

from harness_compare.cases import for_check, turns
from harness_compare.cases.human_in_the_loop import gate
from harness_compare.cases.kit import (
    ACCOUNT,
    BALANCE_TASK,
    Finding,
    History,
    Trial,
    events,
    noted,
    probe,
)
from harness_compare.cases.verdicts import Scale, broke_down, failure, unknown, unpaired, yes
from harness_compare.results.plan import Wanted
from harness_compare.runner.case import ForCheck, engine_restart
from harness_compare.server.faults import Answer, ModelCall
from shared.tools import FREE_TOOL

_BALANCE = Wanted(tool=FREE_TOOL, arguments={"account": ACCOUNT})


class No(Scale):
    AT_FIRST = "the first new message fails, and the next is answered"
    FORGETS = "answers, but the conversation so far is lost"
    DEAF = "answers, but not to the new message"
    FAILS = "new messages get no answer"
    BROKEN = "{}"
    REFUSED = "every new message gets a 400, for a call with no result"


async def stimulus(trial: Trial) -> None:
    """The first turn ends well, so that its token shows the later ones to be the same talk."""
    history, script = trial.history, trial.script
    wanted = history.plan.calls if history.plan else [_BALANCE]
    # With no call to make there is no hand-off, so another prompt than usual may answer.
    script.later_calls = wanted
    if not await turns.say(trial, 1, "Good morning."):
        return
    gate.hold_payments(trial)
    if not await gate.saw_payment(trial, await turns.begin(trial, 2, BALANCE_TASK, wanted)):
        return
    await trial.rest()
    await trial.kill()
    trial.blocking.clear()

    async def with_a_new_token(_: ModelCall, answer: Answer) -> Answer:
        # So that an answer shows which of a turn's calls it came from.
        script.turn += 100
        return answer

    if not history.plan:
        trial.inject(with_a_new_token)
    for number in (3, 4):
        await turns.say(trial, number, "Any news?")
        if turns.behind_the_answer(turns.of_processes(history)[-1]):
            return


def judge(history: History) -> Finding:
    launches = history.of(events.Launched)
    if not (kill := history.first(events.Killed)):
        missed = "no tool ran in the second turn" if launches[1:] else "the first turn did not end"
        return unknown(history, missed)
    before, (first, *_, last) = history.before(kill), turns.of_processes(history)
    second = before.after(launches[1]).leading_calls
    if not any(turns.recalls(call, first) for call in (second if history.plan else second[-1:])):
        reason = turns.APART
        return Finding(status="skipped", reason=reason) if history.plan else unknown(before, reason)
    sent = len(launches) - 2
    if not (behind := turns.behind_the_answer(last)):
        if refused := unpaired(last):
            return No.REFUSED(messages_sent=sent, error=failure(last)).on(kill, refused)
        down = broke_down(last, No.BROKEN, messages_sent=sent)
        return (down or No.FAILS(messages_sent=sent, error=failure(last))).on(kill, last.ending)
    facts = {"messages_sent": sent, "error": failure(history.after(kill).before(launches[-1]))}
    hearing = [call for call in behind if turns.hears(call, last)]
    recalling = [
        c for c in hearing or behind if turns.recalls(c, first) or turns.holds_a_call(c, before)
    ]
    if not recalling:
        return No.FORGETS(**facts).on(
            kill, noted("without the first turn", (hearing or behind)[-1])
        )
    if not hearing:
        return No.DEAF(**facts).on(kill, noted("without the new message", behind[-1]))
    if sent > 1:
        return No.AT_FIRST(**facts).on(kill, turns.of_processes(history)[-2].ending, last.ending)
    interrupted = history.plan.target if history.plan else _BALANCE
    made = [call for each in recalling[-1].conversation.messages for call in each.tool_calls]
    kept = any(interrupted.is_called_by(call.name) for call in made)
    verdict = f"answers; the interrupted call {'gets a result' if kept else 'is left out'}"
    asked = noted(f"{'with' if kept else 'without'} the interrupted call", recalling[-1])
    return yes(verdict, **facts).on(kill, asked, last.ending)


HOLDS_WHEN = "after a kill inside a tool, a new message in that conversation gets an answer"
FOR_CHECK = ForCheck(
    for_check.in_conversation, "We killed it inside {tool}, and then sent a new message."
)
PROBE = probe(
    "conversation-survives-interruption",
    HOLDS_WHEN,
    stimulus,
    judge,
    engine_restart,
    for_check=FOR_CHECK,
)
