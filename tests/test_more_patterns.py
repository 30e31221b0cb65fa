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


def rows(tmp_path, flaws, *arguments):
    ran = toys.run(toys.build_each(tmp_path, flaws), *arguments, "--format", "json")
    found = {row["harness"]: row for row in ran.document["results"]}
    return ran, {flaw: found[flaw] for flaw in flaws}


@pytest.mark.parametrize("pattern", BREACHES)
def test_a_breach_of_the_contract_is_named(tmp_path, pattern):
    ran, found = rows(tmp_path, ["sound", *BREACHES[pattern]], pattern)
    assert {name: row["reason"] for name, row in found.items()} == {
        "sound": None,
        **BREACHES[pattern],
    }
    marked = {name for name, row in found.items() if any(s["decides"] for s in row["steps"])}
    assert marked == set(BREACHES[pattern])
    assert ran.code == 1


def test_the_facts_follow_what_a_harness_does(tmp_path):
    _, found = rows(tmp_path, ["sound", "tells-nothing"], "assistant")
    assert [row["facts"]["progress"] for row in found.values()] == [
        "text, calls, results",
        "nothing",
    ]
    _, found = rows(tmp_path / "more", ["sound", "hands-over-last-message"], "handoff")
    assert [
        (r["facts"]["specialist_sees"], r["facts"]["next_message_to"]) for r in found.values()
    ] == [
        ("the whole conversation", "the specialist"),
        ("the last message", "triage"),
    ]


def test_other_ways_to_hold_are_told_apart(tmp_path):
    _, found = rows(tmp_path, ["trims-old-turns"], "probe", "survives-context-overflow")
    assert found["trims-old-turns"]["verdict"] == "shortens the request, and answers"
    _, found = rows(tmp_path, ["tells-model-of-error"], "probe", "survives-tool-error")
    assert found["tells-model-of-error"]["verdict"].startswith("the model is told;")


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
        assert (ran.code, "leaves out the optional assistant.py" in " ".join(ran.out.split())) == (
            3,
            True,
        )


def test_a_pattern_that_is_unsupported_takes_its_probes_along(tmp_path):
    claim = '[unsupported.assistant]\nreason = "no chat"\nsource = "https://example.com/chat"'
    toy = toys.build(tmp_path, "sound", [toys.Edit("harness.toml", None, claim)])
    for command in (["assistant"], ["probe", "reconnects-mcp"]):
        ran = toys.run([toy], *command, "--format", "json")
        (row,) = ran.document["results"]
        assert (ran.code, row["status"], row["reason"]) == (0, "unsupported", "no chat")
