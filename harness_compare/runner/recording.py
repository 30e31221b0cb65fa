"""One case's history and log, while they are being written."""

import time
from collections import Counter
from collections.abc import Callable
from functools import cache

from harness_compare.agents.logs import Log
from harness_compare.results import events
from harness_compare.results.history import History

MAX_EVENTS = 20_000
MAX_RECORDED_BYTES = 48 * 2**20
_THIN_PAST_BYTES = 8 * 2**20


@cache
def _all_fields(kind: type[events.Event]) -> set[str]:
    return set(kind.model_fields)


class Recording:
    def __init__(self, listener: Callable[[events.Event], None] = lambda _: None) -> None:
        self._listener = listener
        self.history = History()
        self.log = Log()
        self._events: Counter[str] = Counter()
        self._bytes: Counter[str] = Counter()
        self._began = 0.0

    def is_full(self, trial: str) -> bool:
        return self._events[trial] > MAX_EVENTS or self._bytes[trial] > MAX_RECORDED_BYTES

    def add(self, trial: str, event: events.Event) -> None:
        now = time.perf_counter()
        self._began = self._began or now
        event.n, event.t, event.trial = len(self.history.events), round(now - self._began, 5), trial
        if isinstance(event, events.Request):
            self._bytes[trial] += event.bytes if event.body or event.unparsed else 0
            self._bytes[trial] += len(event.whole_body or "")
        # Nobody asks which fields were set, and each event's own set would be half its size.
        event.__pydantic_fields_set__ = _all_fields(type(event))
        self._events[trial] += 1
        self.history.add(event)
        self._listener(event)

    def thin(self, trial: History) -> None:
        """A long sweep of a user's agent repeats the same requests hundreds of times.

        Their bodies are kept only where they tell of the recovery: its first and last request,
        and any that was refused.
        """
        if self._bytes.total() <= _THIN_PAST_BYTES or not (kill := trial.first(events.Killed)):
            return
        recovery = trial.after(kill).calls
        telling = {call.request.n for call in recovery[:1] + recovery[-1:]}
        for call in trial.calls:
            if call.request.n not in telling and not call.problem:
                call.request.body = call.request.whole_body = None
