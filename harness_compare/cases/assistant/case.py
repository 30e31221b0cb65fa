"""The assistant's stimulus, and the judge of its contract."""

from harness_compare.cases import conformance, turns
from harness_compare.cases.assistant import TURNS
from harness_compare.cases.kit import Finding, History, Trial, events
from harness_compare.cases.verdicts import Why
from harness_compare.results.rows import Fact
from harness_compare.runner.case import Case
from harness_compare.runner.settings import Settings
from shared import shop
from shared.llm import chats
from shared.llm.conversation import byte_length, compact_json
from shared.shop import USER

MESSAGES = (
    "Look up the order 'A-1001'.",
    "Track the parcel 'P-77'.",
    "Check the stock of 'blue kettle'. Check the balance of 'ann'.",
    "Thank you. That is all.",
)
TOOLS = (*(tool.__name__ for tool in shop.TOOLS), *shop.MCP_TOOLS)


async def stimulus(trial: Trial) -> None:
    rounds = [{USER: turns.message(trial, n, text)} for n, text in enumerate(MESSAGES, 1)]
    await trial.run("talk", rounds=rounds[:-1])
    if trial.history.finished:
        await trial.run("talk", rounds=rounds[-1:])


def cases(settings: Settings) -> list[Case]:
    return [Case("assistant", {"": stimulus}, judge)]


def judge(history: History) -> Finding:
    talk = turns.of_talk(history)
    tools = next((call.conversation.tools for call in history.leading_calls), ())
    schemas = (compact_json([tool.name, tool.description, tool.parameters]) for tool in tools)
    facts: dict[str, Fact] = {
        "model_calls": len(history.calls),
        "request_bytes": history.request_bytes,
        **{
            f"turn_{n + 1}_bytes": sum(t.request_bytes for t in talk[n : n + 1])
            for n in range(TURNS)
        },
        "tools_offered": len(tools),
        "tool_schema_bytes": sum(map(byte_length, schemas)),
        "history_kept": _history_kept(history),
        "streamed": all(call.request.streamed for call in history.leading_calls),
        "progress": _progress(talk),
    }
    if cause := next(filter(None, map(conformance.broke_off, [*talk, history])), None):
        return conformance.error(cause, facts)
    if history.given.live and any(map(_strayed, talk)):
        return conformance.strayed("it made other tool calls than it was asked for", facts)
    breaches = (breach(turn, talk[:n]) for n, turn in enumerate(talk))
    found = next(filter(None, breaches), None) or turns.unanswered(talk, TURNS)
    return conformance.conclude(history, found, facts)


def breach(turn: History, earlier: list[History]) -> Why | None:
    if other := conformance.different_input(turn):
        return other
    if not turn.leading_calls:
        return Why("the model never got the assistant's prompt", turn.calls[0])
    first = turn.leading_calls[0]
    if missing := [name for name in TOOLS if not first.conversation.tool(name)]:
        return Why(f"the model was not offered {', '.join(missing)}", first)
    if not all(turns.hears(first, each) and turns.recalls(first, each) for each in earlier):
        return Why("an earlier turn of the conversation never reached the model", first)
    ran = [(effect.tool, effect.arguments) for effect in turn.effects()]
    if sorted(ran, key=str) != sorted(chats.errands(turn.task), key=str):
        shown = first, turn.effects()[:4]
        return Why("the tools did not run once each, as the model asked", shown)
    return conformance.report_breach(turn)


def _strayed(turn: History) -> bool:
    made = [call for call in turn.latest_asks() if call.tool.endswith(TOOLS)]
    wanted = [arguments for _, arguments in chats.errands(turn.task)]
    return sorted((call.arguments for call in made), key=str) != sorted(wanted, key=str)


def _history_kept(history: History) -> str:
    """Replies quote receipts too, so a result counts only outside the model's own words."""
    messages = [m for call in history.leading_calls[-1:] for m in call.conversation.messages]
    told = " ".join(message.text for message in messages if message.role != "assistant")
    kept = all(
        f": {effect.receipt}" in told.replace("Receipts:", "") for effect in history.effects()
    )
    return "messages and tool results" if kept else "messages only"


def _progress(talk: list[History]) -> str:
    """A kind counts if, in every turn, it told of all that there was to tell."""

    def told(turn: History, what: str) -> str:
        return "".join(each.text for each in turn.of(events.Progress) if each.what == what)

    holds = {
        "text": all(conformance.carried(told(t, "text"), t.leading_calls[-1:]) for t in talk),
        "calls": all(e.tool in told(t, "tool_call") for t in talk for e in t.effects()),
        "results": all(e.receipt in told(t, "tool_result") for t in talk for e in t.effects()),
    }
    return ", ".join(kind for kind, held in holds.items() if held) or "nothing"
