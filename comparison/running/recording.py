"""One case's history and log, while they are being written."""

import json
import time
from collections.abc import Iterator
from typing import Any

from comparison.evidence.history import Event, History
from comparison.evidence.scrubbing import Scrubber
from comparison.running.logs import Log

MAX_EVENTS = 20_000
MAX_RECORDED_BYTES = 48 * 2**20


class Recording:
    def __init__(self) -> None:
        self.history = History()
        self.log = Log()
        self._bytes = 0
        self._began = 0.0

    @property
    def full(self) -> bool:
        return len(self.history.events) > MAX_EVENTS or self._bytes > MAX_RECORDED_BYTES

    def add(self, trial: str, kind: str, data: dict[str, Any]) -> Event:
        now = time.perf_counter()
        self._began = self._began or now
        place, at = len(self.history.events), round(now - self._began, 5)
        event = {"n": place, "t": at, "trial": trial, "kind": kind, **data}
        self._bytes += data.get("bytes", 0) if "body" in data or "unparsed" in data else 0
        self.history.add(event)
        return event

    def scrubbed_lines(self, scrub: Scrubber) -> Iterator[str]:
        """The history as JSON Lines. Its events change to match, so judges read what is saved."""
        for event in self.history.events:
            line = json.dumps(event, ensure_ascii=False)
            if (clean := scrub(line)) != line:
                event.update(json.loads(clean))
            yield f"{clean}\n"
