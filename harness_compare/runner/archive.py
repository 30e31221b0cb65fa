"""Where a run's histories and logs wait until it is saved, with this machine's paths left out."""

import secrets
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness_compare import ROOT, places
from harness_compare.agents.logs import Log
from harness_compare.catalog.harnesses import Harness, package_name
from harness_compare.results import events
from harness_compare.results.history import History
from harness_compare.results.saved import HISTORIES
from harness_compare.results.scrubbing import Scrubber
from harness_compare.scenario import Scenario


class Archive:
    def __init__(self, scratch: Path, harnesses: list[Harness], scenario: Scenario) -> None:
        self.root = scratch / "run"
        self.root.mkdir(mode=0o700)
        self._folder = f"{HISTORIES}/{secrets.token_hex(4)}"
        self._own_texts = [*scenario.topics, scenario.payment.recipient]
        self._paths = {
            Path.home().resolve(): "<home>",
            Path.home(): "<home>",
            Path(sys.base_prefix): "<python>",
            ROOT: "<project>",
            **{harness.folder: f"<{package_name(harness.manifest.name)}>" for harness in harnesses},
            places.cache(): "<cache>",
            scratch: "<scratch>",
        }
        self.scrub = self._scrubber()

    def hide(self, paths: Iterable[Path], placeholder: str) -> None:
        """For those that only an install brings to light."""
        if added := {path: placeholder for path in paths if path not in self._paths}:
            self._paths |= added
            self.scrub = self._scrubber()

    def _scrubber(self) -> Scrubber:
        named = {str(path): name for path, name in self._paths.items() if len(path.parts) > 1}
        return Scrubber(named, self._own_texts)

    def write_history(self, stem: str, history: History) -> tuple[str, History]:
        """Also gives the history as it is saved, which is the one to judge."""
        saved = History()

        def lines() -> Iterator[str]:
            for event in history.events:
                line = events.to_json(event)
                yield (clean := self.scrub(line)) + "\n"
                saved.add(event if clean == line else events.from_json(clean))

        return self._write(f"{stem}.jsonl", lines()), saved

    def write_log(self, stem: str, log: Log) -> str | None:
        text = log.close()
        return self._write(f"{stem}.log", [self.scrub(text)]) if text else None

    def _write(self, name: str, parts: Iterable[str]) -> str:
        relative = f"{self._folder}/{name}"
        (self.root / relative).parent.mkdir(parents=True, exist_ok=True)
        with (self.root / relative).open("w", encoding="utf-8") as file:
            file.writelines(parts)
        return relative
