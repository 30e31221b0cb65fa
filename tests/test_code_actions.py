import pytest

from shared import prompts
from shared.llm import code_actions, responder, wording
from shared.llm.conversation import Conversation, Message, Tool

SECRET = "secret"
TASK = prompts.research_task("tides", 3)
FUNCTIONS = f"def final_answer(answer): ...\ndef {prompts.WORKER_NAME}(task): ...\n"
SYSTEM = FUNCTIONS + prompts.ORCHESTRATOR
SUBTASKS = list(wording.subtasks(Conversation((Message("user", TASK),)), SECRET).values())


def request(*history, system=SYSTEM, task=TASK, tools=()):
    return Conversation((Message("system", system), Message("user", task), *history), tools)


def play(failing=()):
    """Runs each block as a framework would. Gives the calls made, the answer and the turns."""
    called, answers, printed, history = [], [], [], []

    def researcher(subtask):
        called.append(subtask)
        if (number := SUBTASKS.index(subtask) + 1) in failing:
            raise RuntimeError
        return wording.finding(number, SECRET)

    names = {"researcher": researcher, "final_answer": answers.append, "print": printed.append}
    for turn in range(1, 6):
        text = responder.respond(request(*history), SECRET).text
        try:
            exec(text.split("```")[1].removeprefix("python"), names)
        except RuntimeError:
            printed.append("Error")
        if answers:
            assert code_actions.final_answer(text) == answers[0]
            return called, answers[0], turn
        history += [Message("assistant", text), Message("user", "\n".join(printed))]
        printed.clear()
    pytest.fail("it never answered")


def test_one_block_calls_the_worker_for_each_subtask_and_the_next_answers():
    called, answer, turns = play()
    assert called == SUBTASKS and "3 findings" in answer and turns == 2


@pytest.mark.parametrize("failing", [{1}, {2}, {3}, {1, 2}, {1, 2, 3}])
def test_it_goes_on_after_a_failed_call_and_never_repeats_it(failing):
    called, answer, _ = play(failing)
    assert called == SUBTASKS and f"{3 - len(failing)} findings" in answer


def test_a_block_that_is_quoted_back_fails_no_second_call():
    block = Message("assistant", code_actions.answer(request(), SECRET))
    text = code_actions.answer(request(block, block, Message("user", "Error")), SECRET)
    assert [subtask in text for subtask in SUBTASKS] == [False, True, True]


def test_it_uses_the_tags_that_the_prompt_asks_for():
    system = f"Code must be opened with '<run>', and closed with '</run>'.\n{SYSTEM}"
    lines = code_actions.answer(request(system=system), SECRET).splitlines()
    assert (lines[1], lines[-1]) == ("<run>", "</run>")


def test_a_topic_is_not_taken_for_a_declaration():
    task = prompts.research_task(FUNCTIONS, 3)
    assert code_actions.answer(request(system=prompts.ORCHESTRATOR, task=task), SECRET) is None


def test_a_manager_with_tools_is_no_part_of_the_protocol():
    assert code_actions.answer(request(tools=(Tool(prompts.WORKER_NAME),)), SECRET) is None


@pytest.mark.parametrize("text", ["Plain words.", "final_answer(result)", 'final_answer("cut'])
def test_an_answer_that_is_not_written_out_is_not_guessed(text):
    assert code_actions.final_answer(text) is None
