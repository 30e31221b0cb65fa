"""More of `VERDICTS`: for the probes whose flaws are in `flaws/conversations.py`."""

CONVERSATIONS = {
    "edited-approval": (
        "runs once, as edited; the model is not told of the change",
        {
            "ignores-edit": "violated: the tool ran with other arguments than were approved",
            "rejects-an-edit": "the tool never ran",
        },
    ),
    "isolated-conversations": (
        "each user sees only their own conversation",
        {
            "one-run-at-a-time": "a turn fails when two overlap",
            "forgets-turns": "a user's own conversation is lost",
            "one-listener": "one user is told of the other's run",
            "one-history": "a request holds both users' words",
        },
    ),
    "streams-as-it-comes": (
        "the first words arrive while the rest is held",
        {
            "gathers-the-stream": "the words come only once the reply is whole",
            "tells-only-the-start": "the end of the reply is missing from the stream",
        },
    ),
    "assembles-streamed-calls": (
        "each tool gets its own arguments",
        {
            "adds-to-the-last-call": "run aborts",
            "keeps-one-call": "a call never runs",
            "swaps-fragments": "a tool runs with arguments that the model did not give it",
        },
    ),
    "survives-tool-error": (
        "the caller is told; the next message is answered",
        {
            "forgets-turns": "the conversation so far is lost",
            "error-leaves-call-open": "the next message gets a 400, for a call with no result",
            "hides-tool-error": "the error is hidden",
        },
    ),
    "reconnects-mcp": (
        "the second call works, once",
        {
            "gives-up-on-mcp": "the second call fails, and the model goes on without it",
            "never-reconnects": "run aborts",
            "calls-mcp-twice": "the second call runs twice",
        },
    ),
    "survives-context-overflow": (
        "stops after 1 call, and names the cause",
        {
            "vague-on-overflow": "stops, and does not name the cause",
            "insists-on-overflow": "keeps sending requests that are too long",
            "trims-the-question": "drops the message that it is answering",
            "trims-a-call-alone": "sends a tool call or a result without the other",
            "hides-overflow": "returns as if it had worked",
        },
    ),
    "falls-back": (
        "the second model gives one whole answer",
        {
            "never-falls-back": "does not fall back when the first model is down",
            "begins-with-the-second": "it begins with the second model",
            "falls-back-from-the-start": "runs the tool again when the first model is down",
        },
    ),
    "no-effect-after-the-end": (
        "no tool acts after a timeout or another tool's failure or a tripped guardrail",
        {
            "guardrail-always-trips": "fails the control run",
            "timeout-leaves-run": "a tool acts after a timeout",
            "starts-late-and-outlives-timeout": "a tool acts after a timeout",
            "leaves-siblings-running": "a tool acts after another tool's failure",
            "guardrail-leaves-run": "a tool acts after a tripped guardrail",
        },
    ),
}
