"""One job for a user's agent: runs its commands, and reports as a harness's process would."""

import asyncio
import json
from collections.abc import Callable

from harness_compare.agent_file import Commands, Input
from harness_compare.agents.activity import Activity
from harness_compare.agents.agent import Job, Link
from harness_compare.agents.own import output
from harness_compare.agents.own.machine import Command
from harness_compare.agents.own.premises import Premises
from harness_compare.agents.own.profile import Profile
from harness_compare.agents.own.sightings import NOT_SEEN, Sightings
from harness_compare.agents.own.waiting import waits_for_input
from harness_compare.errors import Unmeasurable
from harness_compare.results import events
from harness_compare.results.history import History
from harness_compare.results.plan import Plan
from harness_compare.results.wording import IN_DOUBT
from shared.contract import Decision, PendingCall
from shared.llm import markers

REST_SECONDS = 0.15
# What still runs after a command has ended gets this long: more than the wait that a 429 asks for.
_BACKGROUND_SECONDS = 5
_LINGER_SECONDS = 2
_POLL_SECONDS = 0.05
_NO_REASON = "No reason was given."


class Errand:
    def __init__(
        self,
        job: Job,
        profile: Profile,
        plan: Plan,
        link: Link,
        premises: Premises,
        seen: Sightings,
    ) -> None:
        self._job, self._profile, self._plan, self._link = job, profile, plan, link
        self._premises, self._seen, self._commands = premises, seen, profile.commands
        self._history = link.history
        self._launched = link.history.of(events.Launched)[-1]
        self._witnesses_gone = seen.killed_witnesses
        self._calls_before = len(link.history.before(self._launched).calls)
        self._decided: set[str] = set()
        self._in_hand: bool | None = None
        """A decision that was made before the agent came to ask for it."""
        self._recovering = False
        self._output = ""
        self._passed_on: dict[Command, int] = {}
        """How much of each one's output the trial has been told of."""

    async def perform(self) -> None:
        ending = await self._follow(await self._begin())
        self._require_a_witness()
        if isinstance(ending, events.Crashed):
            self._link.note(ending)
            return
        answer = await self._link.report(ending)
        if answer["linger"] and self._premises.machine.inmates:
            await asyncio.sleep(_LINGER_SECONDS)

    def _require_a_witness(self) -> None:
        seen, called = self._seen, len(self._history.calls) > self._calls_before
        if seen.problem:
            raise Unmeasurable(seen.problem)
        if self._profile.watched_from_start and called and seen.witnesses == self._witnesses_gone:
            raise Unmeasurable(f"{NOT_SEEN}, as under `python -I`")

    async def _run(self, command: str, **values: str) -> Command:
        if not self._premises.machine.inmates:
            # The witness of an earlier command says nothing of this one.
            self._require_a_witness()
            self._witnesses_gone, self._calls_before = (
                self._seen.witnesses,
                len(self._history.calls),
            )
        return await self._premises.run(command, **values)

    async def _begin(self) -> Command:
        action, arguments, commands = self._job.action, self._job.arguments, self._commands
        assert commands.start
        if action not in ("resume", "restart"):
            goes_on = action == "say" and self._job.process > 1
            return await self._run((goes_on and commands.message) or commands.start)
        await self._link.report(events.Resuming(process=self._job.process))
        if action == "resume" and not arguments.get("after_crash"):
            call = PendingCall(**arguments["calls"][-1])
            if commands.approve and not self._profile.asks:
                return await self._send(Decision(call, arguments["approved"]))
            self._in_hand = arguments["approved"]
        self._recovering = True
        return await self._run(commands.recover or commands.start)

    async def _follow(self, command: Command) -> events.Finished | events.Failed | events.Crashed:
        process, profile, greeted, read = self._job.process, self._profile, False, 0
        while True:
            if await self._waits(command):
                text = command.stdout.text()
                prompt, read = text[read:].rstrip().rpartition("\n")[2], len(text)
                # A "y" that is typed at a chat's own prompt is a message, and approves nothing.
                chats = prompt and prompt in profile.prompts - profile.questions
                call = None if chats else self._pending(command)
                if profile.learning:
                    (profile.questions if call else profile.prompts).add(prompt)
                if call:
                    profile.asks |= profile.learning
                    line, values = _wording(profile.file.input, await self._decide(call))
                    command.type(self._premises.fill(line, **values))
                elif self._so_far().calls:
                    # A chat that is back at its prompt.
                    return self._returned(command, prompt if chats else "")
                elif greeted:
                    command.stdin.close()
                else:
                    command.type(self._premises.fill(profile.file.input.start))
                    greeted = True
                continue
            status = await command.exit_code
            await self._let_the_rest_finish(command)
            if (call := self._pending(command)) and self._has_paused(status):
                profile.pause_statuses.add(status)
                self._output, read = self._printed(command), 0
                presumed = not status and not self._shows_a_pause(command, call)
                over = presumed and not self._unanswered() and self._model_is_done(self._history)
                ended = over and events.Finished(process=process, answer=self._output)
                calls = len(self._history.calls)
                command = await self._send(await self._decide(call, presumed))
                # It had finished without a word, and so has nothing to approve.
                if ended and await command.exit_code > 0 and len(self._history.calls) == calls:
                    return ended
            elif status < 0:
                return events.Crashed(process=process, code=status)
            elif status or self._premises.service_error:
                error = (
                    self._premises.service_error or f"exit status {status}: {command.last_words}"
                )
                return events.Failed(process=process, error=error)
            else:
                return self._returned(command)

    def _returned(self, command: Command, prompt: str = "") -> events.Finished | events.Failed:
        """A chat has no exit status to tell of a fault with, and many commands use none."""
        process, profile, so_far = self._job.process, self._profile, self._so_far()
        printed = self._printed(command)
        if profile.learning:
            profile.usual_alarms |= output.alarms(printed)
        faulted = so_far.first(events.Faulted) or not all(call.served for call in so_far.calls)
        said = output.apology(printed.rstrip().removesuffix(prompt), profile.usual_alarms)
        if faulted and said and not self._has_answered(command):
            return events.Failed(process=process, error=f"it printed: {said}")
        return events.Finished(process=process, answer=printed)

    def _shows_a_pause(self, command: Command, call: PendingCall) -> bool:
        """It has printed all that it did at this pause in the clean run, but for the arguments."""
        printed, place = output.words(command.stdout.text()), self._plan.place_of(call)
        if self._profile.learning:
            self._profile.pause_words[place] = printed - output.words(str(call.arguments))
        usual = self._profile.pause_words.get(place)
        return bool(usual and usual <= printed)

    def _has_paused(self, status: int) -> bool:
        profile = self._profile
        expected = status >= 0 if profile.learning else status in profile.pause_statuses
        return expected and bool(self._commands.approve) and not profile.asks

    def _printed(self, command: Command) -> str:
        return self._output + command.stdout.text()

    def _so_far(self) -> History:
        """A service may take up its work again before the command has asked it to."""
        return self._history.after(self._launched)

    async def _waits(self, command: Command) -> bool:
        """True once it waits for input, and False once it has ended."""

        def is_waiting() -> bool:
            return self._is_quiet() and waits_for_input(command, [self._premises.machine.pid])

        while not (await asyncio.wait([command.exit_code], timeout=_POLL_SECONDS))[0]:
            self._pass_on(command)
            if is_waiting():
                await self._rest(REST_SECONDS)
                if is_waiting():
                    self._pass_on(command)
                    return True
        self._pass_on(command)
        return False

    def _pass_on(self, command: Command) -> None:
        if not self._job.arguments.get("watch_output"):
            return
        printed, process = command.stdout.text(), self._job.process
        if news := printed[self._passed_on.get(command, 0) :]:
            self._passed_on[command] = len(printed)
            self._link.note(events.Progress(process=process, user="", what="text", text=news))

    def _is_quiet(self) -> bool:
        return not self._seen.in_progress and all(call.reply for call in self._history.calls[-8:])

    async def _rest(self, seconds: float, or_until: Callable[[], object] = lambda: False) -> None:
        activity = Activity(lambda: [self._premises.machine.pid])
        resting = asyncio.ensure_future(activity.rest(seconds, lambda: len(self._history.events)))
        try:
            while not resting.done() and not or_until():
                await asyncio.wait([resting], timeout=_POLL_SECONDS)
        finally:
            resting.cancel()

    async def _let_the_rest_finish(self, command: Command) -> None:
        """A service, or a process that the command left behind, may still be at work."""
        if not self._premises.machine.inmates:
            return
        if command.exit_code.result() == 0:
            await self._rest(
                _BACKGROUND_SECONDS, lambda: self._unanswered() or self._is_done(command)
            )
        await self._rest(REST_SECONDS)
        while not self._is_quiet() and self._job.process == len(self._history.of(events.Launched)):
            await self._rest(REST_SECONDS)

    def _is_done(self, command: Command) -> bool:
        asked = set(map(self._plan.place_of, self._history.latest_asks()))
        asked -= {
            self._plan.place_of(e.call) for e in self._history.of(events.Decided) if not e.approved
        }
        owed = {n for n in asked if n is not None and self._plan.calls[n].effect}
        return self._has_answered(command) and owed <= {e.call for e in self._history.effects()}

    def _has_answered(self, command: Command) -> bool:
        if self._plan.shows_answer:
            return any(call.is_shown_in(command.stdout.text()) for call in self._history.calls[-8:])
        return self._model_is_done(self._so_far())

    def _model_is_done(self, history: History) -> bool:
        leading = history.calls_by("clerk")[-1:]
        return any(call.served and markers.PATTERN.search(call.answer.content) for call in leading)

    def _is_gated(self, call: PendingCall) -> bool:
        place = self._plan.place_of(call)
        return place is not None and self._plan.calls[place].gated and call.id not in self._decided

    def _unanswered(self) -> PendingCall | None:
        """The first gated call of the model's last turn that this job is to decide."""
        leading = self._history.calls_by("clerk")[-1:]
        made = History([each for call in leading for each in (call.request, call.reply) if each])
        earlier = {each.call.id for each in self._history.of(events.Decided)}
        waiting = [c for c in made.latest_asks() if self._is_gated(c) and c.id not in earlier]
        return waiting[-1] if waiting else None

    def _pending(self, command: Command) -> PendingCall | None:
        call = self._unanswered()
        ended = self._has_answered(command) or IN_DOUBT.search(command.stdout.text())
        if not call and self._recovering and not ended:
            # What it had stored may be older than what the model last saw, so it may be back at
            # a pause that was decided before the crash.
            call = next(filter(self._is_gated, self._history.latest_asks()), None)
        return call

    async def _decide(self, call: PendingCall, presumed: bool = False) -> Decision:
        self._decided.add(call.id)
        self._recovering = False
        for run in self._seen.open_runs.values():
            if isinstance(run, events.Effect) and run.call == self._plan.place_of(call):
                self._profile.raised[run.call or 0] = "a question"
                raise Unmeasurable(f"the effect of {run.tool} began before the pause")
        in_hand, self._in_hand = self._in_hand, None
        if in_hand is not None and self._history.at_stake(call):
            return Decision(call, in_hand)
        self._in_hand = in_hand
        asked = events.ApprovalAsked(process=self._job.process, call=call, presumed=presumed)
        answer = await self._link.report(asked)
        return Decision(call, **answer)

    async def _send(self, decision: Decision) -> Command:
        self._decided.add(decision.call.id)
        command, values = _wording(self._commands, decision)
        return await self._run(command, **values)


def _wording(ways: Commands | Input, decision: Decision) -> tuple[str, dict[str, str]]:
    """The command or the line that gives a decision, and the values of its placeholders."""
    text = ways.edit if decision.edited else ways.approve if decision.approved else ways.reject
    assert text is not None, "a case that decides so needs that command"
    values = {"reason": decision.reason or _NO_REASON, "call": decision.call.id}
    return text, values | {"arguments": json.dumps(decision.edited or decision.call.arguments)}
