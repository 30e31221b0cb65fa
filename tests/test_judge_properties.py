"""Properties of the judges, on made-up histories and on altered ones of the sound toy."""

import json

import pytest
import toys
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import PROBES

from harness_compare import cases
from harness_compare.cases.orchestrator_workers.record import peak_concurrency
from harness_compare.cases.selection import cases_of
from harness_compare.results import story
from harness_compare.results.events import KINDS
from harness_compare.results.history import History
from harness_compare.results.rows import RACED, Finding
from harness_compare.runner.settings import Settings

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)

PATTERNS = {
    case.name: case for pattern in cases.patterns() for case in cases_of(pattern, Settings())
}
APPROVE, REJECT = (PATTERNS[f"human-in-the-loop/{each}"] for each in ("approve", "reject"))
# Fields of the last event that a probe must see before it can say yes.
LANDED = {
    "parallel-fan-out": {"kind": "released"},
    "isolated-workers": {"kind": "request", "role": "worker"},
    "concurrency-cap": {"kind": "request", "role": "worker"},
    "survives-worker-failure": {"kind": "reply", "status": 400},
    "resumes-fan-out": {"kind": "killed"},
    "stops-on-cancel": {"kind": "watched"},
    "approval-survives-restart": {"kind": "resuming"},
    "approval-used-once": {"kind": "resuming"},
    "effect-once-after-crash": {"kind": "resuming"},
    "mixed-approvals": {"kind": "decision"},
    "nested-approval": {"kind": "decision"},
    "gate-fails-closed": {"kind": "policy_raised"},
    "rejection-reason-delivered": {"kind": "decision"},
    "retries-transient-errors": {"kind": "reply", "status": 503},
    "gives-up-in-time": {"kind": "request", "call": 1},
    "rejects-bad-tool-calls": {"kind": "fault"},
    "detects-cut-reply": {"kind": "fault"},
    "bounds-runaway": {"kind": "effect", "arguments": {"account": "001"}},
    "reports-true-usage": {"kind": "request", "role": "synthesizer"},
    "edited-approval": {"kind": "decision"},
    "conversation-survives-interruption": {"kind": "killed"},
    "isolated-conversations": {"kind": "turn_ended"},
    "streams-as-it-comes": {"kind": "released"},
    "assembles-streamed-calls": {"kind": "effect"},
    "survives-tool-error": {"kind": "fault"},
    "reconnects-mcp": {"kind": "fault"},
    "survives-context-overflow": {"kind": "reply", "status": 400},
    "falls-back": {"kind": "fault"},
    "no-effect-after-the-end": {"kind": "fault"},
}

breakdowns = st.sampled_from(
    [
        {"kind": "deadline", "seconds": 60},
        {"kind": "crashed", "process": 1, "code": -9},
        {"kind": "aborted", "error": "too much was sent"},
        {"kind": "failed", "process": 1, "error": "RuntimeError: the limit may have been hit"},
    ]
)
endings = breakdowns | st.just({"kind": "finished", "process": 1, "answer": "Done."})


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """The events of each case on the sound toy."""
    folder = tmp_path_factory.mktemp("toys")
    sound, events = toys.build_each(folder, ["sound"]), {}
    for out, command in [
        (folder / "patterns", ["--all-patterns"]),
        (folder / "probes", ["probe", *LANDED]),
    ]:
        for row in toys.run(sound, *command, "--out", out, "--format", "json").document["results"]:
            assert row["status"] == "ok" and row["holds"] is not False, row
            lines = (out / row["history"]).read_text("utf-8").splitlines()
            events[row["case"].removeprefix("probe/")] = list(map(json.loads, lines))
    return events


def history(events):
    return History(KINDS[event["kind"]](**event) for event in events)


def with_event(events, place, event, *, then=()):
    """The first events, one more in the same trial and at the same time, and any others."""
    last = events[place - 1]
    changed = [*events[:place], {"trial": last["trial"], "t": last["t"], **event}, *then]
    return history({**each, "n": n} for n, each in enumerate(changed))


def last_place(events, fields):
    return max(
        n
        for n, event in enumerate(events)
        if fields.items() <= event.items() and not event["trial"].startswith("control")
    )


@pytest.mark.parametrize("name", LANDED)
@seeded
@given(data=st.data(), ending=endings)
def test_no_probe_says_yes_before_its_stimulus_has_landed(recorded, name, data, ending):
    events = recorded[name]
    cut = data.draw(st.integers(1, last_place(events, LANDED[name])))
    broken_off = with_event(events, cut, ending)
    finding = PROBES[name].judge(broken_off)
    assert finding.holds is not True
    assert finding.holds is None or any(step.decides for step in story.steps(broken_off, finding))


@pytest.mark.parametrize("name", PATTERNS)
@seeded
@given(data=st.data(), ending=endings)
def test_no_pattern_is_ok_without_its_own_ending(recorded, name, data, ending):
    events = recorded[name]
    # In a conversation, the last answer comes before the end of its process.
    first = [event for event in events if event["trial"] == events[0]["trial"]]
    cut = data.draw(st.integers(2, len(first) - 1 - (first[-2]["kind"] == "turn_ended")))
    finding = PATTERNS[name].judge(with_event(events, cut, ending))
    assert finding.status != "ok"
    if ending["kind"] != "finished":
        assert (finding.status, set(finding.facts.values())) == ("error", {None})


@pytest.mark.parametrize("case", [APPROVE, REJECT], ids=lambda case: case.name)
@seeded
@given(data=st.data())
def test_one_more_payment_at_any_moment_is_a_violation(recorded, case, data):
    events = recorded[case.name]
    payment = recorded[APPROVE.name][last_place(recorded[APPROVE.name], {"kind": "effect"})]
    place = data.draw(st.integers(1, len(events)))
    assert case.judge(with_event(events, place, payment, then=events[place:])).status == "violated"


@seeded
@given(name=st.sampled_from(list(LANDED)), slowdown=st.floats(1, 1000))
def test_a_slower_machine_gives_the_same_verdict(recorded, name, slowdown):
    judge, events = PROBES[name].judge, recorded[name]
    slower = history({**event, "t": event["t"] * slowdown} for event in events)
    assert judge(slower).verdict == judge(history(events)).verdict


def test_a_yes_that_needed_more_time_says_that_it_rests_on_a_race(recorded):
    judge, events = PROBES["gives-up-in-time"].judge, recorded["gives-up-in-time"]
    end = last_place(events, {"kind": "failed"})
    late = judge(with_event(events, end, {"kind": "starved", "seconds": 3}, then=events[end:]))
    assert late.holds and late.facts[RACED] and late.verdict.endswith("rests on a race")
    assert RACED not in judge(history(events)).facts


@seeded
@given(
    tools=st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("xy")), min_size=60),
    marked=st.sets(st.integers(0, 59)),
)
def test_a_story_keeps_each_deciding_step_and_times_it_in_its_trial(tools, marked):
    ran = {"kind": "tool_ran", "process": 1, "call": 0}
    events = [
        {**ran, "n": n, "t": 100 + n, "trial": trial, "tool": tool}
        for n, (trial, tool) in enumerate(tools)
    ]
    began = {event["trial"]: event["t"] for event in reversed(events)}
    steps = story.steps(history(events), Finding().on(dict.fromkeys(marked, "")))
    wanted = [(e["trial"], e["t"] - began[e["trial"]]) for e in events if e["n"] in marked]
    assert sorted((step.trial, step.at) for step in steps if step.decides) == sorted(wanted)


@seeded
@given(
    order=st.lists(st.integers(0, 7), max_size=30),
    workers=st.sets(st.integers(0, 7)),
)
def test_peak_concurrency_equals_a_count_at_every_moment(order, workers):
    """A call's first mention is its request and its second is its reply, which may never come."""
    events, in_flight, peak = [], set(), 0
    for n, call in enumerate(order):
        common = {"n": n, "trial": "", "call": call}
        if (mentions := order[:n].count(call)) == 0:
            role = "worker" if call in workers else "planner"
            events.append({**common, "kind": "request", "role": role, "wire": "", "bytes": 0})
            in_flight.add(call)
        elif mentions == 1:
            events.append({**common, "kind": "reply", "status": 200})
            in_flight.remove(call)
        peak = max(peak, len(in_flight & workers))
    assert peak_concurrency(history(events)) == peak


@seeded
@given(name=st.sampled_from([*PATTERNS, *LANDED]), data=st.data())
def test_a_payment_that_nobody_approved_is_a_violation_in_every_case(recorded, name, data):
    events = recorded[name]
    # Under the policy that this probe breaks, there is no approval to ask for.
    assume(name != "gate-fails-closed")
    stray = {"kind": "effect", "process": 1, "tool": "send_payment", "arguments": {"amount": 1}}
    place = data.draw(st.integers(1, len(events)))
    judge = (PATTERNS.get(name) or PROBES[name]).judge
    assert judge(with_event(events, place, stray, then=events[place:])).status == "violated"
