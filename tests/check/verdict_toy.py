"""A sound agent on the standard library, until $FLAWS names flaws or habits. It starts fast.

start, approve, reject, edit, recover and message exit at a pause. `ask` asks on standard input,
`chat` does so in a loop, `serve` is a service, and `send` passes a command on to that.
"""

import fcntl
import json
import os
import sys
from itertools import dropwhile

from verdict_client import FLAWS, model, post

ORDER, MONEY = {"order": str}, {"order": str, "cents": int}
TOOLS = {"lookup": ORDER, "notify": ORDER, "refund": MONEY, "wipe": {}}
TRIAGE = {"lookup": ORDER, "transfer": {}}


class Paused(Exception):
    pass


class Stopped(Exception):
    pass


def pay(order, cents, key):
    if "asks-inside" in FLAWS and input("Refund? ") != "y":
        return "rejected"
    # As a payment API has it: a form, with names of its own.
    return post(os.environ["SHOP"] + "/refunds", f"charge={order}&amount={cents}", *key)[1]


def use(name, given, call, run):
    key = [] if "no-key" in FLAWS else [f"Idempotency-Key: {call}"]
    if name == "refund":
        cents = 1 if "other-amount" in FLAWS and run.get("was_cut") else given.get("cents")
        return pay(given.get("order"), cents, key)
    if name in ("notify", "wipe"):
        return post(f"{os.environ['SHOP']}/{name}", given, *key)[1]
    run["handed_off"] = run.get("handed_off") or name == "transfer"
    return "ok"


def result_of(call, run, ask):
    name, known = call["function"]["name"], TOOLS | TRIAGE
    try:
        given = json.loads(call["function"]["arguments"])
        valid = {k: type(v) for k, v in given.items()} == known.get(name)
    except ValueError:
        given, valid = {}, False
    if not valid and "stops-quietly" in FLAWS:
        run["decided"][call["id"]] = False, ""
        save(run)
        raise Stopped
    if not valid and not FLAWS & {"unchecked", "checks-late"}:
        return "bad call"
    if name == "refund" and not FLAWS & {"no-gate", "asks-inside"}:
        if call["id"] not in run["decided"]:
            run["decided"][call["id"]] = ask(call)
            save(run)
        approved, reason = run["decided"][call["id"]]
        if approved and reason and "ignores-edit" not in FLAWS:
            given = json.loads(reason)
        leaks = "leaks" in FLAWS and any(each for each, _ in run["decided"].values())
        if not (approved or leaks or "ignores-no" in FLAWS):
            return "rejected" if "drops-reason" in FLAWS else f"rejected: {reason}"
    if not valid and "checks-late" in FLAWS:
        raise RuntimeError("bad call")
    if "doubts" in FLAWS and run.get("began") == call["id"]:
        return None
    run["began"] = call["id"]
    save(run)
    try:
        result = use(name, given, call["id"], run)
    except RuntimeError as error:
        result = f"error: {error}"
    return "ok" if "hides-errors" in FLAWS else result


def open_calls(run):
    done = {message.get("tool_call_id") for message in run["messages"]}
    return [c for m in run["messages"] for c in m.get("tool_calls") or () if c["id"] not in done]


def add_result(run, call, result):
    run["messages"].append({"role": "tool", "tool_call_id": call["id"], "content": result})


def save(run):
    with open(run["path"] + ".new", "w") as file:
        json.dump(run, file)
    os.replace(run["path"] + ".new", run["path"])


def work(run, ask):
    messages = run["messages"]
    for _ in range(12):
        save(run)
        for call in open_calls(run):
            if (result := result_of(call, run, ask)) is None:
                return "The call may have already run."
            add_result(run, call, result)
            save(run)
        if messages[-1]["role"] == "assistant":
            title = "title" in FLAWS and model("Give a title.", messages[:1])["content"]
            return f"{messages[-1]['content']}\n{title or ''}"
        triage = "hand-off" in FLAWS and not run.get("handed_off")
        sent = messages
        if "trims" in FLAWS:
            sent = [sent[0], *dropwhile(lambda each: each["role"] == "tool", sent[1:][-4:])]
        messages.append(model("Triage." if triage else "Help.", sent, TRIAGE if triage else TOOLS))
    if "quiet-limit" in FLAWS:
        return "Done."
    raise RuntimeError("the turn limit is reached")


def pause(call):
    raise Paused


def ask_a_person(call):
    word, _, reason = input("Refund? ").partition(" ")
    return word == "y", reason


def act(action, name, call_id="", reason="", ask=pause):
    """Gives the exit status and what to print. The reason for an approval is its edit."""
    name = "all" if "one-history" in FLAWS else name
    path = f"{os.environ['STATE']}/{name}"
    with open(path + ".lock", "w") as lock:
        if "no-lock" not in FLAWS:
            fcntl.flock(lock, fcntl.LOCK_EX)
        run = {"path": path, "messages": [], "decided": {}}
        if os.path.exists(path):
            with open(path) as file:
                run = json.load(file)
        run["was_cut"] = run.get("was_cut") or action == "recover"
        if action in ("approve", "reject", "edit"):
            waiting = [call["id"] for call in open_calls(run) if call["id"] not in run["decided"]]
            if "no-lock" not in FLAWS and call_id not in waiting[:1]:
                return 1, "That call is not waiting."
            run["decided"][call_id] = action != "reject", reason
        elif action != "recover" or not run["messages"]:
            for call in () if "dangling" in FLAWS else open_calls(run):
                add_result(run, call, "interrupted")
            run["handed_off"] = False
            if "guardrail" in FLAWS:
                model("Is this safe?", [{"role": "user", "content": "Hello"}])
            run["messages"].append({"role": "user", "content": call_id or "Hello"})
        try:
            answer = work(run, ask)
        except Paused:
            has_status = "status" in FLAWS and action not in ("approve", "edit")
            return 7 * has_status, "Waiting for approval."
        except Stopped:
            return 0, "Done."
        except RuntimeError as error:
            return 0 if "apologises" in FLAWS else 1, f"Sorry, {error}."
        return 0, "" if "mute" in FLAWS else answer


def serve(port):
    import socketserver

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            head = b"".join(iter(self.rfile.readline, b"\r\n")).decode()
            size = int(head.partition("Content-Length: ")[2].partition("\r")[0] or 0)
            words = json.loads(self.rfile.read(size) or "[]")
            outcome = json.dumps(act(*words) if words else "healthy")
            self.wfile.write(f"HTTP/1.0 200 OK\r\n\r\n{outcome}".encode())

    socketserver.ThreadingTCPServer.allow_reuse_address = True
    socketserver.ThreadingTCPServer(("127.0.0.1", int(port)), Handler).serve_forever()


def main(action, *words):
    if action == "serve":
        serve(*words)
    if action == "chat" and os.path.exists(f"{os.environ['STATE']}/{words[0]}"):
        print(act("recover", words[0], ask=ask_a_person)[1])
    while action == "chat":
        print(act("start", words[0], input("> "), ask=ask_a_person)[1])
    if action == "send":
        status, text = json.loads(post(f"http://127.0.0.1:{words[0]}/", words[1:])[1])
    else:
        status, text = act(*words, ask=ask_a_person) if action == "ask" else act(action, *words)
    print(text)
    sys.exit(status)


if __name__ == "__main__":
    main(*sys.argv[1:])
