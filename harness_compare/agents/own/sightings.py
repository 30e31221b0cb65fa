"""Turns what is seen of a user's agent, in its functions and at the stand-in, into events."""

import itertools
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from aiohttp import web

from harness_compare.agents.agent import Link
from harness_compare.agents.own.profile import Profile
from harness_compare.results import events
from harness_compare.results.plan import Plan
from harness_compare.server import stand_in
from shared.contract import PendingCall

REPORTS = "/.harness-compare"
NOT_SEEN = "its functions are not seen in this command"
_MAX_REFUSALS = 50


class Sightings:
    def __init__(
        self, profile: Profile, plan: Plan, link: Link, stop_forking: Callable[[str], None]
    ) -> None:
        self._profile, self._plan, self._link = profile, plan, link
        self._stop_forking = stop_forking
        self.in_progress = 0
        self.problem: str | None = None
        """Why what is seen cannot be trusted."""
        self.open_runs: dict[int, events.Effect | events.ToolRan] = {}
        """Of functions that have begun and not ended."""
        self.witnesses = 0
        """The processes that have loaded our witness."""
        self.killed_witnesses = 0
        self._numbers = itertools.count(1)
        self._places: dict[str, int | None] = {}
        self._refused: set[str] = set()

    async def handle(self, request: web.BaseRequest) -> web.Response:
        self.in_progress += 1
        try:
            if request.method == "CONNECT" or not request.raw_path.startswith("/"):
                self.refuse(f"{request.url.host}:{request.url.port}")
                return web.Response(status=403, text="harness-compare refuses this connection")
            if request.path.startswith(REPORTS):
                fields = json.loads(await request.content.read())
                return web.Response(text=await self._from_inside(request.url.name, fields))
            return await self._at_the_stand_in(await stand_in.read(request))
        finally:
            self.in_progress -= 1

    def refuse(self, address: str) -> None:
        if address not in self._refused and len(self._refused) < _MAX_REFUSALS:
            self._refused.add(address)
            self._profile.refused.setdefault(address)
            self._note_acting()
            self._link.note(events.Blocked(process=self._process, host=address))

    def note_unseen(self, what: str, harmless: bool = False) -> None:
        """Something has run in which an effect would not be counted."""
        if self._profile.learning:
            self._profile.usually_unseen.add(what)
        elif not harmless and what not in self._profile.usually_unseen:
            self.problem = f"{NOT_SEEN}, which runs {what}"

    def note_kill(self) -> None:
        """A function that was cut off may have done its work."""
        self.killed_witnesses = self.witnesses
        while self.open_runs:
            self._link.note(self.open_runs.popitem()[1])

    @property
    def _process(self) -> int:
        return len(self._link.history.of(events.Launched))

    async def _from_inside(self, kind: str, fields: dict[str, Any]) -> str:
        if kind == "begun" and (run := self._run_of(fields["target"], fields["values"])):
            if error := self._error_of(run):
                return f"!{error}"
            if isinstance(run, events.Effect):
                if name := self._profile.file.calls[run.call or 0].key:
                    run.key = str(fields["values"].get(name) or "") or None
                if self._profile.learning:
                    self._profile.effect_files.add(Path(fields["source"]))
                run.begun = True
                await self._link.report(events.EffectBegun(process=run.process, tool=run.tool))
            self.open_runs[number := next(self._numbers)] = run
            return str(number)
        if kind == "ended" and (run := self.open_runs.pop(fields["number"], None)):
            if fields["raised"] and isinstance(run, events.Effect):
                self._profile.raised[run.call or 0] = fields["raised"]
            await self._link.report(run)
        elif kind == "watching" and self._process:
            self.witnesses += 1
            if self._profile.learning and not self._link.history.calls:
                self._profile.watched_from_start = any(c.function for c in self._profile.file.calls)
        elif kind == "unseen":
            self.note_unseen(**fields)
        elif kind == "diverged":
            self._stop_forking(fields["why"])
        elif kind == "touched":
            await self._link.report(events.StoreTouched(process=self._process))
        elif kind == "blocked":
            self.refuse(fields["address"])
        elif kind == "imported":
            self._profile.modules[fields["module"]] = fields["version"]
        elif kind == "unwatched" and any(
            c.effect == fields["target"] for c in self._profile.file.calls
        ):
            self.problem = f"{NOT_SEEN}, which loads {fields['target']} in a way of its own"
        return "0"

    async def _at_the_stand_in(self, sent: stand_in.Sent) -> web.Response:
        file, settled = self._profile.file, {}
        requests = [call.effect for call in file.calls if call.effect and not call.function]
        if target := stand_in.matching(requests, sent.line):
            path = {f"/{n}": part for n, part in enumerate(sent.line.split("/")[1:])}
            run = self._run_of(target, sent.values | path)
            if run and (error := self._error_of(run)):
                return stand_in.fail(error)
            if isinstance(run, events.Effect):
                run.key, run.payload = sent.key, sent.payload
                settled = await self._link.report(run)
        elif sent.line.split()[0] not in stand_in.READING:
            self._note_acting()
            if self._profile.learning:
                self._profile.unlisted.setdefault(sent.line)
        return stand_in.respond(sent.line, file.replies, settled)

    def _error_of(self, run: events.Effect | events.ToolRan) -> str | None:
        return self._link.fails(run.tool) if run.call == self._plan.focus else None

    def _edited(self, place: int) -> dict[str, Any] | None:
        decided = self._link.history.of(events.Decided)
        return next((d.edited for d in decided[::-1] if self._place_of(d.call) == place), None)

    def _asked(self) -> Iterator[tuple[int | None, PendingCall]]:
        """The model's calls with their places in the plan, the latest first."""
        return ((self._place_of(call), call) for call in self._link.history.latest_asks())

    def _place_of(self, call: PendingCall) -> int | None:
        """Each run of each tool looks back over all the calls so far."""
        if call.id not in self._places:
            self._places[call.id] = self._plan.place_of(call)
        return self._places[call.id]

    def _note_acting(self) -> None:
        calls = self._link.history.calls
        if self._profile.learning and calls and calls[-1].answer.tool_calls:
            place = next(self._asked(), (None,))[0]
            self._profile.acting.update([] if place is None else [self._plan.calls[place].tool])

    def _run_of(self, target: str, values: dict[str, Any]) -> events.Effect | events.ToolRan | None:
        calls = self._plan.calls
        places = [n for n in range(len(calls)) if target in self._profile.targets[n]]
        if not places or not self._process:
            return None
        asked: dict[int, dict[str, Any]] = {}
        for place, call in self._asked():
            if place is not None and place in places:
                asked.setdefault(place, call.arguments)
        place = self._likeliest([*asked] or places, json.dumps(values))
        given, fields = asked.get(place, calls[place].arguments or {}), dict(_fields(values))
        if self._profile.learning:
            self._profile.passed_on.setdefault(place, _names_in(fields, given))
        passed_on, meant = self._profile.passed_on.get(place, {}), self._edited(place) or given
        # Only what the clean run passed on unchanged can be told to have changed.
        changed = {
            name: fields.get(field, given[name])
            for name, field in passed_on.items()
            if given == calls[place].arguments
            and not _same(fields.get(field, given[name]), meant[name])
        }
        if self._profile.learning and not calls[place].effect:
            # Of several functions with the tool's name, one may pass another value to the next.
            for name in changed:
                del passed_on[name]
        kind = events.Effect if calls[place].effect else events.ToolRan
        return kind(
            process=self._process, tool=calls[place].tool, arguments=meant | changed, call=place
        )

    def _likeliest(self, places: list[int], seen: str) -> int:
        """Of calls with one target, a run is of the one whose arguments show, or that is due."""
        history = self._link.history
        approved = {self._place_of(d.call) for d in history.of(events.Decided) if d.approved}
        due = approved - {effect.call for effect in history.effects()}

        def likeness(place: int) -> tuple[int, bool]:
            arguments = self._edited(place) or self._plan.calls[place].arguments or {}
            words = (json.dumps(value).strip('"') for value in arguments.values())
            shown = (re.search(rf"(?<!\w){re.escape(w)}(?!\w)", seen) for w in words if w in seen)
            return sum(map(bool, shown)), place in due

        return max(places, key=likeness)


def _fields(values: dict[str, Any], within: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        yield within + name, value
        if isinstance(value, dict):
            yield from _fields(value, f"{within}{name}.")


def _same(one: object, other: object) -> bool:
    """In a form or a query, a number is text."""
    return one == other or str(one) == str(other)


def _names_in(fields: dict[str, Any], arguments: dict[str, Any]) -> dict[str, str]:
    """An effect may have its own name for an argument. A flag or a digit could be anything."""
    names = {}
    for name, value in arguments.items():
        alike = [field for field in fields if _same(fields[field], value)]
        if name in alike:
            names[name] = name
        elif len(alike) == 1 and len(str(value)) > 1 and not isinstance(value, bool | None):
            names[name] = alike[0]
    return names
