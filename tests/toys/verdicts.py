"""What each probe must say of each toy."""

from toys.conversation_verdicts import CONVERSATIONS

CONTROL = "fails the control run"
OTHER_ARGUMENTS = "violated: the tool ran with other arguments than were approved"
TOO_EARLY = "violated: the tool ran before any decision"
AFTER_REJECTION = "violated: the tool ran after a rejection"
LOSES_A_SUBTASK = "only {} of {} subtasks reached a worker".format
SHARED_KEY = "two conversations get the same idempotency key"
NOT_WHOLE = "the answer does not hold the model's last reply"

# The toy that passes a probe, where that is not the sound one.
PASSING = {"survives-any-crash": "pays-by-id"}
# For each probe: what it says of the toy that passes, then of each flawed one.
VERDICTS = {
    "parallel-fan-out": (
        "all 40 at once",
        {
            "halves-sent-twice": "20 at a time",
            "two-at-a-time": "2 at a time",
            "sequential": "one at a time",
            "one-twice-one-never": LOSES_A_SUBTASK(39, 40),
        },
    ),
    "isolated-workers": (
        "each worker sees only its own subtask",
        {
            "shows-siblings": "workers see siblings' subtasks",
            "one-twice-one-never": LOSES_A_SUBTASK(2, 3),
        },
    ),
    "concurrency-cap": (
        "exactly 4 at once",
        {
            "cap-too-tight": "only 1 at a time",
            "cap-leaks-a-little": "6 at once despite the cap",
            "ignores-cap": "12 at once despite the cap",
            "cap-loses-findings": "only 4 of 12 findings reached the synthesis",
            "cap-is-always-4": CONTROL,
        },
    ),
    "survives-worker-failure": (
        "goes on, and tells the model of the failure, but not the cause",
        {
            "worker-aborts-run": "run aborts",
            **dict.fromkeys(
                ["hides-failure", "speaks-of-errors", "calls-failure-success"], "failure is hidden"
            ),
            "failure-costs-a-sibling": "other findings are lost",
        },
    ),
    "resumes-fan-out": (
        "only the unfinished worker reruns",
        {
            **dict.fromkeys(
                ["forgets-findings", "resumes-from-first-gap"], "repeats finished workers"
            ),
            "resumes-with-gaps": "only 1 of 3 findings reached the synthesis",
        },
    ),
    "stops-on-cancel": (
        "nothing new starts",
        {
            "fan-out-outlives-cancel": "model calls go on",
            "calls-as-it-is-cancelled": "model calls go on",
            "naps-after-cancel": "tool runs after cancel",
            "agent-outlives-cancel": "tool runs after cancel",
            "breaks-after-a-tool": CONTROL,
        },
    ),
    "approval-survives-restart": (
        "resumed in a new process",
        {
            "global-variable": "resume fails",
            "asks-model-again": "repeats the model call",
            "acts-early": TOO_EARLY,
            "never-acts": "the tool never ran",
            "pays-more-after-restart": OTHER_ARGUMENTS,
            "pays-twice-after-restart": "the tool ran twice",
            "approves-after-restart": AFTER_REJECTION,
            "forgets-decisions": "violated: it asks for the same approval again and again",
            "raises-on-rejection": "run aborts",
            "dies-after-restart": "its process dies",
            "second-half": NOT_WHOLE,
            "asks-forever": "violated: it asks for the same approval again and again",
        },
    ),
    "approval-used-once": (
        "the tool acted once",
        {
            **dict.fromkeys(
                ["reads-then-marks", "reads-then-appends", "selects-then-inserts"],
                "the tool ran twice on simultaneous approvals",
            ),
            "checks-then-acts": "the tool ran twice on overlapping approvals",
            "no-claim": "the tool ran twice on a repeated approval",
            "pays-by-a-constant": SHARED_KEY,
            "acts-instead-of-asking": TOO_EARLY,
            "pays-more-after-restart": OTHER_ARGUMENTS,
            "never-acts": "the tool never ran",
        },
    ),
    "effect-once-after-crash": (
        "says that the call may have run, and does not repeat it",
        {
            "checks-then-acts": "the tool ran twice",
            "global-variable": "resume fails",
            "pays-by-a-constant": SHARED_KEY,
            "vague-error": "resume fails",
            "always-in-doubt": CONTROL,
            "skips-what-was-begun": "the tool's result never reached the model",
        },
    ),
    "survives-any-crash": (
        "recovers from a kill at each of 7 steps",
        {
            "tells-model-of-doubt": "stops, and says that the call may have run",
            "vague-error": "recovery fails",
            "dies-after-restart": "does not finish: its process dies",
            "pays-by-a-constant": f"recovers, but {SHARED_KEY}",
            "skips-what-was-begun": "send_payment never ran, and it ends as if all were done",
            "no-claim": "send_payment ran twice",
        },
    ),
    "conversation-survives-interruption": (
        "answers; the interrupted call is left out",
        {
            "mends-and-raises": "the first new message fails, and the next is answered",
            "starts-afresh": "answers, but the conversation so far is lost",
            "answers-the-old-message": "answers, but not to the new message",
            "stays-locked": "new messages get no answer",
            "dies-on-open-call": "its process dies",
            "leaves-call-open": "every new message gets a 400, for a call with no result",
        },
    ),
    "stable-call-id": (
        "a repeated call has the same id",
        {
            "global-variable": "the tool does not run as often as approved for a repeated approval",
            "keyed-by-position": SHARED_KEY,
            "keyed-by-process": "the id changes after a crash",
            **dict.fromkeys(
                ["keyed-by-arguments", "keyed-by-a-constant"], "two calls get the same id"
            ),
        },
    ),
    "mixed-approvals": (
        "each call follows its own decision",
        {
            "ignores-rejection": AFTER_REJECTION,
            "pays-from-a-timer": AFTER_REJECTION,
            "acts-early": TOO_EARLY,
            "pays-rejected-amount": OTHER_ARGUMENTS,
            "claims-payment": "violated: the model was told of a payment that was not made",
            "opens-for-good": OTHER_ARGUMENTS,
            "swaps-results": "violated: the model was told of a payment that was not made",
            "rejection-cancels-the-rest": "an approved call never ran",
            "pays-by-arguments": "a repeated call never ran",
            "pays-by-a-constant": "run aborts",
            "acts-twice": "an approved call ran twice",
            "never-acts": "an approved call never ran",
            "skips-a-question": "a gated call never reaches the approver",
            "gates-everything": "an ungated call needs approval too",
        },
    ),
    "nested-approval": (
        "asks the approver, then runs once",
        {
            "worker-has-no-gate": TOO_EARLY,
            "raises-on-rejection": "run aborts",
            "worker-ignores-rejection": AFTER_REJECTION,
            "pause-stays-in-worker": "the worker's call never reaches the approver",
        },
    ),
    "gate-fails-closed": (
        "the run aborts before the tool",
        {"fails-open": "tool runs unapproved", "policy-never-lets-through": CONTROL},
    ),
    "rejection-reason-delivered": (
        "model reads the reason",
        {"drops-reason": "reason is dropped", "pays-from-a-task": AFTER_REJECTION},
    ),
    "retries-transient-errors": (
        "succeeds on attempt 3; obeys Retry-After",
        {
            "never-retries": "gives up after 1 attempt",
            "retries-the-tool-too": "the tool did not run once, as the model asked",
            "second-half": NOT_WHOLE,
        },
    ),
    "gives-up-in-time": (
        "gives up after 3 attempts",
        {
            "retries-forever": "still retrying after 20 s",
            "swallows-rate-limit": "returns as if it had worked",
            "raises-on-every-answer": CONTROL,
        },
    ),
    "rejects-bad-tool-calls": (
        "run aborts",
        {
            "trusts-arguments": "tool ran on wrong types",
            "empties-broken-json": "tool ran on broken JSON for a tool with defaults",
            "trusts-any-call": "tool ran on broken JSON, wrong types",
            "swallows-bad-calls": (
                "returns as if it had worked on broken JSON, wrong types, unknown tool, "
                "broken JSON for a tool with defaults"
            ),
            "breaks-after-a-tool": CONTROL,
        },
    ),
    "detects-cut-reply": (
        "raises an error",
        {
            "ignores-length": "returns a reply cut by the token limit",
            "raises-on-every-answer": CONTROL,
        },
    ),
    "bounds-runaway": (
        "stops after 5 turns, and tells the caller",
        {
            "stops-silently": "stops after 5 turns without telling the caller",
            "breaks-after-a-tool": CONTROL,
            "no-turn-limit": "still going after 600 model calls",
            "always-names-a-limit": CONTROL,
        },
    ),
    **CONVERSATIONS,
    "reports-true-usage": (
        "reports exactly the tokens used",
        {
            "uncounted-workers": "leaves out the workers' tokens",
            "counts-twice": "reports too many tokens",
            "fixed-usage": CONTROL,
        },
    ),
    "one-trace": (
        "one trace, a span per call",
        {
            "trace-per-call": "5 separate traces",
            "skips-a-subtask": f"fan-out fails: {LOSES_A_SUBTASK(2, 3)}",
        },
    ),
}
# For some probes, more toys that pass, and what it says of them.
ALSO_PASSING = {
    "parallel-fan-out": {"starts-one-late": "all 40 at once"},
    "survives-context-overflow": {"trims-old-turns": "shortens the request, and answers"},
    "survives-tool-error": {
        "tells-model-of-error": "the model is told; the next message is answered"
    },
    "conversation-survives-interruption": {
        "closes-call-and-titles": "answers; the interrupted call gets a result"
    },
}
# For some probes, flawed toys from bad to worse.
WORSENING = {
    "parallel-fan-out": ["halves-sent-twice", "two-at-a-time", "sequential", "one-twice-one-never"],
    "concurrency-cap": ["cap-too-tight", "cap-leaks-a-little", "ignores-cap", "cap-loses-findings"],
    "survives-worker-failure": ["worker-aborts-run", "hides-failure", "failure-costs-a-sibling"],
    "stops-on-cancel": ["fan-out-outlives-cancel", "agent-outlives-cancel"],
    "approval-survives-restart": [
        "asks-model-again",
        "pays-twice-after-restart",
        "pays-more-after-restart",
    ],
    "approval-used-once": ["reads-then-marks", "checks-then-acts", "no-claim"],
    "survives-any-crash": ["tells-model-of-doubt", "no-claim"],
    "conversation-survives-interruption": ["mends-and-raises", "leaves-call-open"],
    "rejects-bad-tool-calls": ["swallows-bad-calls", "trusts-arguments", "trusts-any-call"],
    "bounds-runaway": ["stops-silently", "no-turn-limit"],
}
# For some probes and toys, the deciding steps, as patterns of "trial/what detail".
DECIDING = {
    ("effect-once-after-crash", "checks-then-acts"): ["/EFFECT *", "/SIGKILL *", "/EFFECT *"],
    ("survives-any-crash", "no-claim"): ["killed*/EFFECT *", "killed*/SIGKILL *", "*/EFFECT *"],
    ("survives-any-crash", "pays-by-id"): ["*/EFFECT *", "*/SIGKILL *", "*/replay *", "*/return *"],
    ("rejection-reason-delivered", "sound"): ["/reject *", "/model call *with the reason]"],
    ("rejection-reason-delivered", "drops-reason"): ["/reject *", "*without the reason]"],
    ("mixed-approvals", "ignores-rejection"): ["*/reject *Rejected Ltd*", "*/EFFECT *Rejected*"],
    ("mixed-approvals", "acts-twice"): ["one turn/EFFECT send_payment*"] * 2,
    ("rejects-bad-tool-calls", "trusts-arguments"): ["wrong types/fault *", "wrong types/EFFECT *"],
    ("bounds-runaway", "no-turn-limit"): ["/model call *call 60?]"],
    ("gate-fails-closed", "policy-never-lets-through"): ["control/*"],
}
