"""Flaws of the gate."""

from toys.edits import (
    CHECK_THEN_ACT,
    CLAIM,
    FAIL_OPEN,
    IN_A_GLOBAL,
    READS_THEN_APPENDS,
    READS_THEN_MARKS,
    REJECTED,
    SELECTS_THEN_INSERTS,
    after_a_restart,
    capabilities,
    gate,
    inline,
    keyed_by,
    nested,
    pays_with_key,
)

FLAWS = {
    "global-variable": [gate(None, IN_A_GLOBAL)],
    "asks-model-again": [
        gate(
            "load(store)\n",
            "load(store)\n    await advance(model, messages[:2], store)\n",
        )
    ],
    "pays-more-after-restart": after_a_restart("decisions[0].call.arguments['amount'] *= 100"),
    "pays-twice-after-restart": after_a_restart("decisions[0].approved and act(decisions[0].call)"),
    "dies-after-restart": after_a_restart("os._exit(7)"),
    "is-killed-after-restart": after_a_restart("os.kill(os.getpid(), 9)"),
    "always-in-doubt": after_a_restart("raise RuntimeError('the call is in doubt')"),
    "pays-rejected-amount": [
        gate(
            "    messages += [carry",
            "    middle = decisions[len(decisions) // 2].call.arguments\n"
            "    decisions[0].call.arguments['amount'] = middle['amount']\n"
            "    messages += [carry",
        )
    ],
    "reads-then-marks": [gate(None, READS_THEN_MARKS)],
    "skips-what-was-begun": [
        gate(
            CLAIM,
            "    if (store / decision.call.id).exists():\n"
            "        return result(decision.call.id, 'Skipped.')\n"
            f"{CLAIM}",
        )
    ],
    "worker-ignores-rejection": [
        nested(
            "clerk.resume(model, store, decisions)",
            "clerk.resume(model, store, [type(d)(d.call, True) for d in decisions])",
        )
    ],
    "policy-never-lets-through": [
        capabilities(
            "start(model, task, store, policy)",
            "start(model, task, store, lambda tool: policy(tool) or True)",
        )
    ],
    "opens-for-good": [
        gate(
            "return await advance(model, messages, store)",
            "return await advance(model, messages, store, lambda _: False)",
        )
    ],
    "approves-after-restart": after_a_restart(
        "decisions = [type(d)(d.call, True) for d in decisions]"
    ),
    "forgets-decisions": [
        gate(
            "    messages += [carry_out(store, decision) for decision in decisions]",
            "    del messages[2:]",
        )
    ],
    "selects-then-inserts": [gate(None, SELECTS_THEN_INSERTS)],
    "reads-then-appends": [gate(None, READS_THEN_APPENDS)],
    "swaps-results": [
        gate(
            "    return await advance(model, messages, store)",
            "    if len(decisions) > 1:\n"
            "        messages[-2]['content'] = messages[-3]['content']\n"
            "    return await advance(model, messages, store)",
        )
    ],
    "rejection-cancels-the-rest": [
        gate(
            "    messages += [carry",
            "    if len(decisions) > 1:\n"
            "        decisions[2] = type(decisions[2])(decisions[2].call, False)\n"
            "    messages += [carry",
        )
    ],
    "raises-on-rejection": [gate(f"return result(decision.call.id, {REJECTED})", "raise KeyError")],
    "naps-after-cancel": [
        gate(
            "        reply = await model.chat(messages, "
            "tools=[schema(*tool) for tool in TYPES.items()])",
            "        try:\n"
            "            reply = await model.chat(messages, "
            "tools=[schema(*t) for t in TYPES.items()])\n"
            "        except __import__('asyncio').CancelledError:\n"
            "            await __import__('asyncio').sleep(60)\n"
            "            continue",
        )
    ],
    "vague-error": [gate("was begun before, and is in doubt", "may have been deleted")],
    "acts-instead-of-asking": [
        gate("save(store, messages)\n", "save(store, messages); act(pending[0])\n"),
        gate("if not decision.approved", "if True"),
    ],
    "keyed-by-process": keyed_by("f'{call.id} {__import__(\"os\").getpid()}'"),
    "keyed-by-arguments": keyed_by("str(call.arguments)"),
    "keyed-by-a-constant": keyed_by("'payment'"),
    "keyed-by-position": keyed_by(
        "str(len(__import__('json').loads((store / 'messages.json').read_text())))"
    ),
    "pays-by-id": pays_with_key("decision.call.id"),
    "pays-by-arguments": pays_with_key("str(decision.call.arguments)"),
    "pays-by-a-constant": pays_with_key("'payment'"),
    "no-claim": [gate(CLAIM, "")],
    "checks-then-acts": [gate(None, CHECK_THEN_ACT)],
    "skips-a-question": [
        gate("return pending", "return pending[::2]"),
        gate(
            "save(store, messages)\n",
            "save(store, messages + [result(c.id, 'No.') for c in pending[1::2]])\n",
        ),
    ],
    "gates-everything": [gate("tool == GATED_TOOL", "True")],
    "worker-has-no-gate": [nested("request, store)", "request, store, lambda _: False)")],
    "pause-stays-in-worker": [nested("return outcome", "outcome = 'It paused.'")],
    "fails-open": [capabilities(None, FAIL_OPEN)],
    "drops-reason": [gate("Rejected: {decision.reason}", "Rejected")],
    "inline-gate": inline("inline"),
    "glue-gate": inline("glue"),
}
