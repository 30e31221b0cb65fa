"""The fake model. A reply depends on the request's content, never on the order of calls."""

import json

from shared import prompts
from shared.llm import chats, code_actions, drafts, ledger, markers, roles, schemas, wording
from shared.llm.conversation import BadRequest, Conversation, Reply
from shared.llm.turn import Fill, Turn

# Some ask for a last answer at their step limit, with their own prompt in place of the shared one.
_OUT_OF_STEPS = "it got stuck and failed to do so"


def respond(conversation: Conversation, secret: str = markers.PROCESS_SECRET) -> Reply:
    return respond_to(roles.identify(conversation, secret), conversation, secret)


def respond_to(asker: roles.Asker, conversation: Conversation, secret: str) -> Reply:
    turn = Turn(conversation, secret)
    may_call = conversation.tool_use != "none"
    match asker.role:
        case "orchestrator" | "clerk" if calls := turn.turned_away():
            return Reply(tool_calls=calls)
        case "planner":
            plan = list(wording.subtasks(conversation, secret).values())
            return turn.say(json.dumps({"subtasks": plan}), plan)
        case "orchestrator" if text := code_actions.answer(conversation, secret):
            return Reply(text)
        case "orchestrator" | "supervisor" if text := ledger.answer(conversation, secret):
            return Reply(text)
        case "orchestrator":
            return turn.orchestrate()
        case "worker" if asker.subtask is None and turn.has_lost_its_task:
            # A provider would answer, so the framework's loss must not look like our refusal.
            return turn.say("I was given no subtask.")
        case "worker":
            if asker.subtask is None:
                raise BadRequest("a worker was given no subtask that the model wrote")
            return turn.say(wording.finding(asker.subtask, secret))
        case "synthesizer":
            return turn.say(wording.synthesis(conversation, secret))
        case "clerk" if may_call and (not turn.has_acted or turn.was_just_handed_over):
            return turn.call(list(wording.instructions(conversation).values()))
        case "supervisor" if may_call and not turn.has_acted:
            return turn.delegate(prompts.CLERK_NAME, [wording.restated(conversation)])
        case "clerk" | "supervisor":
            return turn.say(wording.report(conversation.text, secret))
        case "assistant":
            return chats.assist(turn)
        case "triage":
            return chats.triage(turn)
        case "billing" | "shipping":
            return chats.advise(turn)
        case "writer":
            return drafts.write(turn)
        case "reviewer":
            return drafts.review(turn)
        case "editor":
            return drafts.edit(turn)
        case _ if _OUT_OF_STEPS in conversation.said_by("system"):
            return turn.say("This is as far as the work got.")
        case _ if conversation.response_schema:
            # A framework's own housekeeping, such as a summary for its memory.
            return turn.say("Noted.")
    raise BadRequest("the request holds none of the shared prompts")


def say(conversation: Conversation, text: str, fill: Fill = schemas.fill) -> Reply:
    """A last answer, in the form that the request wants: as text, as JSON or through a tool."""
    return Turn(conversation, "", fill).say(text)
