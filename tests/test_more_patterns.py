"""The assistant, the hand-off and the pipeline: their contracts can fail, and their facts vary."""

import pytest
import toys
from support import compare

BREACHES = {
    "assistant": {
        "keeps-turns-in-memory": "an earlier turn of the conversation never reached the model",
        "leaves-out-a-tool": "the model was not offered open_ticket",
    },
    "handoff": {
        "always-billing": "a message for shipping never reached it",
        "hands-over-no-message": "billing never saw the user's own message",
        "triage-has-last-word": "the answer went back from billing to another agent",
    },
    "pipeline": {
        "always-two-rounds": "it goes on after a draft was approved",
        "ignores-review": "it ended on a draft that was not approved",
        "drops-review": "a review never reached the writer",
        "returns-review": "the answer is not the approved draft",
    },
}


# No flaws: they do the same in other ways.
VARIANTS = {"assistant": ["tells-nothing"], "handoff": ["hands-over-last-message"], "pipeline": []}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    """By pattern and toy."""
    found = {}
    for pattern, flaws in BREACHES.items():
        names = ["sound", *VARIANTS[pattern], *flaws]
        built = toys.build_each(tmp_path_factory.mktemp("toys"), names)
        ran = toys.run(built, pattern, "--format", "json")
        assert ran.code == 1
        found[pattern] = {name: ran.result(name, pattern) for name in names}
    return found


@pytest.mark.parametrize("pattern", BREACHES)
def test_a_breach_of_the_contract_is_named(rows, pattern):
    found = rows[pattern]
    assert {toy: row["reason"] for toy, row in found.items() if row["reason"]} == BREACHES[pattern]
    marked = {name for name, row in found.items() if any(s["decides"] for s in row["steps"])}
    assert marked == set(BREACHES[pattern])


def test_the_facts_follow_what_a_harness_does(rows):
    def told(pattern, fact):
        return [rows[pattern][toy]["facts"][fact] for toy in ("sound", *VARIANTS[pattern])]

    assert told("assistant", "progress") == ["text, calls, results", "nothing"]
    assert told("handoff", "specialist_sees") == ["the whole conversation", "the last message"]
    assert told("handoff", "next_message_to") == ["the specialist", "triage"]


def test_only_the_first_two_patterns_run_unless_more_are_asked_for(tmp_path):
    toy = toys.build(tmp_path, "sound")

    def patterns(*arguments):
        ran = toys.run([toy], *arguments, "--format", "json")
        assert ran.code == 0
        return list(dict.fromkeys(r["case"].partition("/")[0] for r in ran.document["results"]))

    assert patterns() == ["orchestrator-workers", "human-in-the-loop"]
    assert patterns("pipeline", "Handoff") == ["handoff", "pipeline"]
    assert patterns("--all-patterns")[2:] == ["assistant", "handoff", "pipeline"]
    assert compare("handoff", "--all-patterns").code == 2


def test_an_optional_file_is_missed_only_by_a_command_that_names_its_case(tmp_path):
    (toy := toys.build(tmp_path, "sound")).joinpath("assistant.py").unlink()
    assert toys.run([toy], "probe", "conversations").code == 0
    for command in (["assistant"], ["probe", "streams-as-it-comes"]):
        ran = toys.run([toy], *command)
        assert ran.code == 3
        assert "leaves out the optional assistant.py" in " ".join(ran.out.split())


def test_a_pattern_that_is_unsupported_takes_its_probes_along(tmp_path):
    claim = '[unsupported.assistant]\nreason = "no chat"\nsource = "https://example.com/chat"'
    toy = toys.build(tmp_path, "sound", [toys.Edit("harness.toml", None, claim)])
    for command in (["assistant"], ["probe", "reconnects-mcp"]):
        ran = toys.run([toy], *command, "--format", "json")
        (row,) = ran.document["results"]
        assert (ran.code, row["status"], row["reason"]) == (0, "unsupported", "no chat")
