"""The fake LLM alone, for any client: the built-in model, or a script that tests can change."""

import asyncio
import itertools
import json
import os
import re
import shlex
import socket
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from aiohttp import web
from pydantic_core import from_json

from harness_compare.agent_file import AgentFile, fill
from harness_compare.errors import BadInput
from harness_compare.results import events
from harness_compare.results.history import Call
from harness_compare.scenario import Scenario
from harness_compare.server import effects, stand_in
from harness_compare.server.broadcast import Broadcast
from harness_compare.server.faults import Answer, ModelCall
from harness_compare.server.listening import listening
from harness_compare.server.loopback import HOST, serving
from harness_compare.server.player import Player, SentScript
from harness_compare.server.routes import Route, Visit
from harness_compare.server.scenario_faults import Armed, fire, spoil
from harness_compare.server.session import Session, open_to_all
from harness_compare.server.wires import WIRES, variables, whole_object
from harness_compare.server.wires.stored_responses import StoredResponses
from harness_compare.server.wires.wire import refusal
from harness_compare.toml_files import validated
from shared.llm import markers
from shared.llm.conversation import BadRequest, Reply, ToolCall, check_tool_calls

KEPT = 1000
"""Of requests, and of effects, this many of the latest."""
Say = Callable[[str], None]


class Fake:
    def __init__(self, scenario: Scenario, file: AgentFile | None, log: Say) -> None:
        self._scenario, self._write = scenario, log
        self.session = Session(self._note, self._draft, [self._play])
        self.broadcast = Broadcast()
        self._receipts = itertools.count(1)
        self._start(file)

    def _start(self, file: AgentFile | None) -> None:
        self._player = Player(file) if file else None
        self._armed = [Armed(fault) for fault in self._scenario.faults]
        self._requests: dict[int, Call] = {}
        self._effects: deque[events.Effect] = deque(maxlen=KEPT)
        self._warned: set[str] = set()
        self.session.stored = StoredResponses()

    def _draft(self, call: ModelCall) -> Answer:
        """A script plays later, so that a request which the provider refuses uses none of it."""
        if not self._player:
            return open_to_all(call)
        check_tool_calls(call.conversation)
        return Reply()

    async def _play(self, call: ModelCall, answer: Answer) -> Answer:
        player, armed = self._player, self._armed
        if self._scenario.delay_seconds:
            await asyncio.sleep(self._scenario.delay_seconds)
        if not isinstance(answer, Reply):
            return answer
        if not player:
            return spoil(answer, fault) if (fault := fire(armed, call, answer)) else answer
        try:
            answer = player.answer(call, armed)
        except BadRequest as error:
            answer = refusal(error)
        for mistake in player.mistakes:
            if mistake not in self._warned:
                self._warned.add(mistake)
                self._log(mistake)
        return answer

    def _log(self, line: str) -> None:
        # A client's newline must not pass for a line of ours, nor a closed log fail its call.
        with suppress(OSError):
            self._write(line.replace("\n", "\\n"))

    def _note(self, event: events.Event) -> None:
        self.broadcast.send(event)
        if isinstance(event, events.Request):
            self._requests[event.call] = Call(event)
            if len(self._requests) > KEPT:
                del self._requests[next(iter(self._requests))]
        elif isinstance(event, events.Response):
            if begun := self._requests.get(event.call):
                self._requests[event.call] = call = Call(begun.request, event)
                self._log(f"call {event.call}: {_outcome(call)}")
            else:
                self._log(f"call {event.call}: ended, and is no longer in the record")
        elif isinstance(event, events.SideCall):
            self._log(f"side call: {event.path}")
        elif isinstance(event, events.Unserved):
            self._log(f"not served: {event.method} {event.path}")

    async def at_the_stand_in(self, request: web.BaseRequest) -> web.Response:
        sent, settled = await stand_in.read(request), dict[str, str]()
        kind = "read"
        if request.method not in stand_in.READING:
            effect = events.Effect(
                process=0, tool=sent.line, arguments=sent.values, key=sent.key, payload=sent.payload
            )
            receipt = markers.make("receipt", next(self._receipts), self.session.secret)
            effect, settled = effects.settle(effect, list(self._effects), receipt)
            self.broadcast.send(effect)
            if isinstance(effect, events.Replayed):
                kind = "refused" if effect.refused else "replay"
            else:
                kind = "effect"
                self._effects.append(effect)
        self._log(f"{kind}: {sent.line} {json.dumps(sent.values)}")
        replies = self._player.file.replies if self._player else {}
        return stand_in.respond(sent.line, replies, settled)

    async def put_script(self, visit: Visit) -> web.Response:
        """Takes the keys of `agent.toml` as JSON."""
        try:
            file = validated("script", SentScript, from_json(await visit.request.read()))
        except BadInput as error:
            return web.json_response({"error": str(error)}, status=400)
        except ValueError as error:
            return web.json_response({"error": f"script: not valid JSON: {error}."}, status=400)
        if not (self._player and self._player.grow(file)):
            self._player = Player(file)
        return web.json_response({})

    async def start_over(self, visit: Visit) -> web.Response:
        self._start(self._player.file if self._player else None)
        return web.json_response({})

    async def record(self, visit: Visit) -> web.Response:
        requests = [_described(self._requests[number]) for number in sorted(self._requests)]
        seen = [{"request": e.tool, "values": e.arguments, "key": e.key} for e in self._effects]
        mistakes = self._player.mistakes if self._player else []
        return web.json_response({"requests": requests, "effects": seen, "mistakes": mistakes})


def _outcome(call: Call) -> str:
    request = call.request
    asked = ", ".join(filter(None, [request.wire, "streamed" * request.streamed, request.model]))
    if call.status != 200:
        return f"{call.status} {call.problem} ({asked})" if call.status else f"hung up ({asked})"
    made = [f"{each.name}({each.arguments})" for each in call.answer.tool_calls]
    spoiled = " [spoiled]" * (not call.served or call.answer.cut)
    said = " ".join(made) or json.dumps(call.answer.text, ensure_ascii=False)
    return f"200 {said}{spoiled} ({asked})"


def _described(call: Call) -> dict[str, Any]:
    def made(calls: tuple[ToolCall, ...]) -> list[dict[str, Any]]:
        return [{"tool": each.name, "arguments": whole_object(each.arguments)} for each in calls]

    request, conversation = call.request, call.conversation
    return {
        **request.model_dump(include={"wire", "model", "streamed"}),
        "messages": [
            {"role": each.role, "text": each.text, "calls": made(each.tool_calls)}
            for each in conversation.messages
        ],
        "tools": [tool.name for tool in conversation.tools],
        "body": json.loads(request.body) if request.body else request.unparsed,
        "status": call.status,
        "reply": {"text": call.answer.text, "calls": made(call.answer.tool_calls)},
    }


async def serve(port: int, scenario: Scenario, file: AgentFile | None, say: Say, log: Say) -> None:
    fake = Fake(scenario, file, log)
    routes = [
        Route("PUT", "/script", fake.put_script),
        Route("GET", "/events", lambda visit: fake.broadcast.listen(visit.request)),
        Route("GET", "/record", fake.record),
        Route("DELETE", "/record", fake.start_over),
    ]
    try:
        with socket.create_server((HOST, 0)) as listener:
            async with (
                serving(port, routes) as server,
                listening(listener, fake.at_the_stand_in),
            ):
                with server.open(fake.session, at_root=True) as url:
                    say(_directions(url, f"http://{HOST}:{listener.getsockname()[1]}", file))
                    await asyncio.Future()
    except OSError as error:
        raise BadInput(f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}.") from error


def _directions(root: str, stand_in_url: str, file: AgentFile | None) -> str:
    bases = {wire.provider.name: root + wire.provider.base_path for wire in WIRES.values()}
    lines = [f"{f'{name} base URL:':<20}{url}" for name, url in bases.items()]
    ours = {"model": root, "effects": stand_in_url}
    # The file's other variables are a trial's or the user's own, or no shell can name them.
    named = {
        name: filled
        for name, value in (file.env if file else {}).items()
        if (filled := fill(value, ours)) != value and re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)
    }
    last = {"FAKE_LLM_URL": root, "FAKE_EFFECTS_URL": stand_in_url}
    env = variables(root, aliases=True) | named | last
    return "\n".join([*lines, "", *(f"export {k}={shlex.quote(v)}" for k, v in env.items())])
