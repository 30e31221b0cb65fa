import json

import pytest

from shared import prompts
from shared.llm import ledger, markers, wording
from shared.llm.conversation import Conversation, Message, Tool

SECRET = "secret"
TASK = prompts.research_task("tides", 2)
PROGRESS = "Answer in JSON. Is the request fully satisfied?"
FINAL = "Now provide the final answer."
FIRST, SECOND = wording.subtasks(Conversation((Message("user", TASK),)), SECRET).values()


def ask(question, *said, system=prompts.ORCHESTRATOR, task=TASK, tools=()):
    history = (Message("assistant", text) for text in said)
    messages = (Message("system", system), Message("user", task), *history)
    return ledger.answer(Conversation((*messages, Message("user", question)), tools), SECRET)


def progress(*said, **options):
    entries = json.loads(ask(PROGRESS, *said, **options))
    return {key: entry["answer"] for key, entry in entries.items()}


def finding(number):
    return wording.finding(number, SECRET)


def test_a_step_in_the_plan_is_not_yet_handed_out():
    plan = ask("Devise a short bullet-point plan.")
    assert FIRST in plan and SECOND in plan
    assert progress(plan) == {
        "is_request_satisfied": False,
        "is_in_loop": False,
        "is_progress_being_made": True,
        "next_speaker": prompts.WORKER_NAME,
        "instruction_or_question": FIRST,
    }


def test_it_is_satisfied_once_every_finding_is_in():
    assert progress(FIRST, finding(1))["instruction_or_question"] == SECOND
    assert progress(FIRST, finding(1), SECOND, finding(2))["is_request_satisfied"]


def test_a_failed_step_is_tried_once_more_and_then_left():
    retry = progress(FIRST, "Error")
    assert retry["instruction_or_question"] == FIRST and not retry["is_progress_being_made"]
    said = (FIRST, "Error", FIRST, "Error", SECOND, finding(2))
    assert progress(*said)["is_request_satisfied"]
    assert "1 findings" in ask(FINAL, *said)


def test_a_supervisor_hands_the_request_to_the_clerk():
    task = prompts.payment_task("Acme", 5)
    options = {"system": prompts.SUPERVISOR, "task": task}
    first = progress(**options)
    assert (first["next_speaker"], first["instruction_or_question"]) == (prompts.CLERK_NAME, task)
    report = markers.make("report", 1, SECRET)
    assert progress(task, report, **options)["is_request_satisfied"]


@pytest.mark.parametrize("topic", [PROGRESS, FINAL, "bullet-point", 'a " fact sheet'])
def test_a_topic_is_not_taken_for_a_question(topic):
    assert ask(prompts.research_task(topic, 2)) is None


def test_a_manager_with_tools_is_no_part_of_the_protocol():
    assert ask(PROGRESS, tools=(Tool(prompts.WORKER_NAME),)) is None
