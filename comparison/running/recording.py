"""One case's history and log, while they are being written."""

import time
from typing import Any

from comparison.evidence.history import Event, History
from comparison.evidence.scrubbing import Scrubber
from comparison.running.logs import Log

MAX_EVENTS = 20_000
MAX_RECORDED_BYTES = 48 * 2**20


class Recording:
    def __init__(self, scrub: Scrubber) -> None:
        self.history = History()
        self.log = Log()
        self.scrub = scrub
        self._bytes = 0
        self._began = time.perf_counter()

    @property
    def full(self) -> bool:
        return len(self.history.events) > MAX_EVENTS or self._bytes > MAX_RECORDED_BYTES

    def add(self, trial: str, kind: str, data: dict[str, Any]) -> Event:
        at = round(time.perf_counter() - self._began, 5)
        frame = {"n": len(self.history.events), "t": at, "trial": trial, "kind": kind}
        event = {**frame, **self.scrub.deep(data), **frame}
        self._bytes += sum(len(value) for value in data.values() if isinstance(value, str))
        self.history.add(event)
        return event
