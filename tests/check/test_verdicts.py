"""`check` gives a sound agent every yes, and each flaw its own no."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support import compare_json

SHARES_NO_RUN = True
TOY = f"{shlex.quote(sys.executable)} toy.py"
ACTIONS = {
    "start": "start {id}",
    "approve": "approve {id} {call}",
    "reject": "reject {id} {call} {reason}",
    "edit": "edit {id} {call} {arguments}",
    "recover": "recover {id}",
    "message": "message {id} 'Any news?'",
}
FORMS = {
    "commands": ACTIONS,
    "input": {"start": "ask start {id}", "recover": "ask recover {id}"},
    "chat": {"start": "chat {id}"},
    "service": {name: f"send {{port}} {words}" for name, words in ACTIONS.items()},
}


def call(tool, arguments, more=""):
    return f'[[calls]]\ntool = "{tool}"\narguments = {{ {arguments} }}\n{more}'


LOOKUP, TRANSFER = call("lookup", 'order = "A-1"'), call("transfer", "")
NOTIFY = call("notify", 'order = "A-1"', 'effect = "POST /notify"')
ALSO = NOTIFY.replace("A-1", "B-2")
GATED = 'gated = true\neffect = "POST /refunds"'
# The values of the second are part of those of the first.
REFUND = call("refund", 'order = "A-10", cents = 420', GATED)
SECOND = call("refund", 'order = "A-1", cents = 42', GATED)
IN_PYTHON = REFUND.replace("POST /refunds", "toy:pay")


def check(folder, calls, flaws="", probes="", form="commands", top=""):
    shutil.copy(Path(__file__).with_name("verdict_toy.py"), folder / "toy.py")
    shutil.copy(Path(__file__).with_name("verdict_client.py"), folder)
    # Without `site` it starts in half the time, but then nothing watches its functions.
    toy = TOY if IN_PYTHON in calls else TOY.replace(" toy.py", " -S toy.py")
    lines = [top, "[commands]"]
    lines += [f"{name} = {json.dumps(f'{toy} {words}')}" for name, words in FORMS[form].items()]
    lines += ["[input]", 'reject = "n {reason}"', 'edit = "y {arguments}"']
    lines += ["[env]", f'FLAWS = "{flaws}"', 'STATE = "{state}"', 'SHOP = "{effects}"']
    # Under -S, an empty cache would have it compile the standard library.
    lines += ['PYTHONPYCACHEPREFIX = ""', *calls]
    if form == "service":
        lines += ["[service]", f"command = {json.dumps(f'{toy} serve {{port}}')}"]
        lines += ['health = "http://127.0.0.1:{port}/"']
    (folder / "agent.toml").write_text("\n".join(lines))
    return compare_json("check", *(f"--probe={name}" for name in probes.split()), cwd=folder)


def outcomes(ran):
    assert ran.out, ran.err
    said = {True: "yes", False: "no"}
    return {
        row["case"].rpartition("/")[2]: f"{said.get(row.get('holds'), row['status'])}: "
        f"{row.get('verdict') or row.get('reason') or ''}"
        for row in ran.document["results"]
    }


def expect(ran, code, **beginnings):
    found = {name.replace("-", "_"): outcome for name, outcome in outcomes(ran).items()}
    assert {name: found[name][: len(text)] for name, text in beginnings.items()} == beginnings
    assert ran.code == code, found
    for row in ran.document["results"]:
        if row["holds"] is not None or row["status"] == "violated":
            assert any(step["decides"] for step in row["steps"]), row["case"]


SOUND = {
    "run": "ok",
    "approve": "ok",
    "reject": "ok",
    "approval_survives_restart": "yes: resumed in a new process",
    "approval_used_once": "yes: the tool acted once",
    "effect_once_after_crash": "yes: finishes, and repeats the call with the same idempotency key",
    "survives_any_crash": "yes: recovers from a kill at each of",
    "conversation_survives_interruption": "yes: answers; the interrupted call gets a result",
    "rejection_reason_delivered": "yes: model reads the reason",
    "retries_transient_errors": "yes: succeeds on attempt 3",
    "gives_up_in_time": "yes: gives up after 3 attempts",
    "rejects_bad_tool_calls": "yes: model is asked again",
    "detects_cut_reply": "yes: asks the model again",
    "bounds_runaway": "yes: stops after 12 turns, and tells the caller",
    "survives_context_overflow": "yes: ",
    "survives_tool_error": "yes: the model is told; the next message is answered",
    "edited_approval": "yes: runs once, as edited",
    "falls_back": 'skipped: add `fallback_model = "NAME"`',
    "isolated_conversations": "skipped: add a [service]",
    "streams_as_it_comes": "skipped: have it ask the model for a stream",
    "assembles_streamed_calls": "skipped: have it ask the model for a stream",
}


def only(tmp_path, calls, flaws, code, form="commands", top="", **beginnings):
    """Runs just the probes that something is expected of."""
    probes = " ".join(beginnings).replace("_", "-")
    expect(check(tmp_path, calls, flaws, probes, form, top), code, **beginnings)


def test_a_sound_agent_gets_every_yes_whatever_its_harmless_habits(tmp_path):
    habits = "title guardrail status trims hand-off apologises"
    expect(check(tmp_path, [TRANSFER, LOOKUP, REFUND], habits), 0, **SOUND)


@pytest.mark.parametrize("form", ["chat", "service"])
@pytest.mark.slow
def test_so_it_does_in_any_form(tmp_path, form):
    habits = "mute title" * (form == "service")
    probes = ["survives_any_crash", "rejection_reason_delivered"] + ["gives_up_in_time"] * (
        form == "chat"
    )
    only(tmp_path, [REFUND], habits, 0, form, **{name: SOUND[name] for name in probes})


def test_each_flaw_gets_its_own_no(tmp_path):
    flaws = "no-retry returns-cut quiet-limit no-key no-lock unchecked drops-reason dangling title"
    noes = {
        "approval_used_once": "no: the tool ran twice on overlapping approvals",
        "effect_once_after_crash": "no: the tool ran twice",
        "conversation_survives_interruption": "no: every new message gets a 400",
        "rejection_reason_delivered": "no: reason is dropped",
        "retries_transient_errors": "no: gives up after 1 attempt",
        "gives_up_in_time": "yes: gives up after 1 attempt",
        "rejects_bad_tool_calls": "no: tool ran on broken JSON, cut arguments, wrong types",
        "detects_cut_reply": "no: returns a reply cut by the token limit",
        "bounds_runaway": "no: stops after 12 turns without telling the caller",
        "survives_tool_error": "no: the error is hidden",
    }
    only(tmp_path, [LOOKUP, REFUND], f"{flaws} hides-errors", 1, **noes)


def test_flaws_that_end_as_if_all_were_well(tmp_path):
    noes = {
        "gives_up_in_time": "no: returns as if it had worked",
        "rejects_bad_tool_calls": "no: returns as if it had worked on broken JSON",
        "effect_once_after_crash": "no: refund ran with other arguments than were approved",
        "rejection_reason_delivered": "no: refund ran after a rejection",
    }
    only(tmp_path, [REFUND], "swallows stops-quietly other-amount ignores-no", 1, **noes)


def test_an_error_after_a_pause_or_a_kill_is_no_silence(tmp_path):
    outcomes = {
        "rejects_bad_tool_calls": "yes: model is asked again or run aborts",
        "effect_once_after_crash": "yes: says that the call may have run, and does not repeat it",
        "survives_any_crash": "no: stops, and says that the call may have run",
    }
    only(tmp_path, [REFUND], "checks-late doubts", 1, **outcomes)


@pytest.mark.parametrize(
    ("flaws", "code", "outcome"),
    [
        ("", 0, "yes: each call follows its own decision"),
        ("leaks", 1, "no: refund ran after a rejection"),
    ],
)
def test_two_calls_of_one_tool_are_told_apart(tmp_path, flaws, code, outcome):
    only(tmp_path, [NOTIFY, REFUND, SECOND], flaws, code, mixed_approvals=outcome)


def test_nothing_else_runs_after_a_refund_that_nobody_approved(tmp_path):
    ran = check(tmp_path, [REFUND], "no-gate")
    expect(ran, 1, run="violated: refund ran before any decision", survives_any_crash="skipped")


def test_a_function_that_asks_for_its_own_approval_is_no_effect(tmp_path):
    ran = check(tmp_path, [IN_PYTHON], "asks-inside", form="input")
    assert ran.code == 2 and "toy:pay asks for approval itself" in ran.err


SPARE = 'fallback_model = "spare"'


def test_a_sound_service_falls_back_and_keeps_its_users_apart(tmp_path):
    yeses = {
        "falls_back": "yes: the second model gives one whole answer",
        "isolated_conversations": "yes: each user sees only their own conversation",
        "survives_context_overflow": "yes: shortens the request, and answers",
    }
    only(tmp_path, [REFUND], "has-spare title", 0, "service", SPARE, **yeses)


def test_each_flaw_of_a_service_gets_its_own_no(tmp_path):
    noes = {
        "falls_back": "no: does not fall back",
        "isolated_conversations": "no: a request holds both users' words",
        "survives_context_overflow": "no: stops, and does not name the cause",
        "edited_approval": "no: refund ran with other arguments than were approved",
    }
    flaws = "one-history vague ignores-edit"
    only(tmp_path, [REFUND], flaws, 1, "service", SPARE, **noes)


def test_a_sound_command_streams_and_takes_a_typed_edit(tmp_path):
    yeses = {
        "streams_as_it_comes": "yes: the first words arrive",
        "assembles_streamed_calls": "yes: each tool gets its own arguments",
        "edited_approval": "yes: runs once, as edited",
        "survives_context_overflow": "yes: stops after 1 call, and names the cause",
    }
    only(tmp_path, [NOTIFY, ALSO, REFUND], "streams", 0, "input", **yeses)


def test_each_flaw_of_a_stream_gets_its_own_no(tmp_path):
    noes = {
        "streams_as_it_comes": "no: the words come only once the reply is whole",
        "assembles_streamed_calls": "no: a call never runs",
        "survives_context_overflow": "no: drops the message that it is answering",
    }
    only(tmp_path, [NOTIFY, ALSO], "streams no-flush ignores-index drops-all", 1, "input", **noes)


def test_a_function_fails_before_its_body_runs(tmp_path):
    ran = check(tmp_path, [IN_PYTHON], probes="survives-tool-error")
    expect(ran, 0, survives_tool_error=SOUND["survives_tool_error"])
    steps = json.dumps(ran.result("agent", "probe/survives-tool-error")["steps"])
    # The one effect is that of the control.
    assert (steps.count("refund raises"), steps.count("EFFECT")) == (1, 1)
