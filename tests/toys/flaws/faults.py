"""Flaws that a faulty model brings out, and a flaky toy."""

from toys.edits import ANSWER, EMPTY_IF_BROKEN, FIRST_TIME, GIVE_UP, NO_RETRY, gate, model

FLAWS = {
    "never-retries": [NO_RETRY],
    "retries-forever": [model("ATTEMPTS = 3", "ATTEMPTS = 10**6"), model("0.05", "1")],
    "trusts-arguments": [gate('raise TypeError(f"bad arguments for {name}")', "pass")],
    "swallows-bad-calls": [
        gate("        calls = [", "        try: calls = ["),
        gate("        pending = ", "        except Exception: return ''\n        pending = "),
    ],
    "raises-on-every-answer": [gate(ANSWER, "raise RuntimeError('the limit cut the reply')")],
    "swallows-rate-limit": [
        model('raise ModelError(f"HTTP {status}")', 'return {"content": "Done."}')
    ],
    "retries-the-tool-too": [
        gate(
            "        calls = [parse",
            "        if model.__dict__.pop('retried', 0): check_balance('operations')\n"
            "        calls = [parse",
        ),
        model(
            "            await asyncio.sleep(",
            "            self.retried = True\n            await asyncio.sleep(",
        ),
    ],
    "trusts-any-call": [
        gate(
            'json.loads(wanted["function"]["arguments"])',
            '(json.loads(text) if (text := wanted["function"]["arguments"]).endswith("}") '
            'else {"account": ""})',
        ),
        gate('raise TypeError(f"bad arguments for {name}")', "pass"),
    ],
    "empties-broken-json": [
        gate("def parse(", "def parse_strictly("),
        gate(None, EMPTY_IF_BROKEN),
    ],
    "always-names-a-limit": [gate(GIVE_UP, "return 'Max'"), gate(ANSWER, f"{ANSWER} + ' Max'")],
    "ignores-length": [model('== "length"', "is None")],
    # It sends only the opening messages, or 600 turns would take long to parse.
    "no-turn-limit": [
        gate("MAX_TURNS = 5", "MAX_TURNS = 10**6"),
        gate("chat(messages, ", "chat(messages[:2], "),
    ],
    "breaks-after-a-tool": [gate("        if pending:", "        {}['bug']\n        if pending:")],
    "stops-silently": [gate(GIVE_UP, "return ''")],
    "once-pays-if-rejected": [
        gate("Rejected: {decision.reason}", "Rejected"),
        gate("if not decision.approved:", "if not decision.approved and not first_time():"),
        gate(None, FIRST_TIME),
    ],
    "flaky": [
        gate("{decision.reason}", "{'' if first_time() else decision.reason}"),
        gate(None, FIRST_TIME),
    ],
}
