"""Where a run's histories and logs wait until it is saved."""

import secrets
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from comparison import places
from comparison.evidence.saved import HISTORIES
from comparison.evidence.scrubbing import Scrubber
from comparison.harnesses.catalog import Harness
from comparison.running.logs import Log


@dataclass(frozen=True)
class Archive:
    """Where histories and logs are written, and what is kept out of them."""

    root: Path
    folder: str
    scrub: Scrubber

    def write(self, name: str, lines: Iterable[str]) -> str:
        relative = f"{self.folder}/{name}"
        (self.root / relative).parent.mkdir(parents=True, exist_ok=True)
        with (self.root / relative).open("w", encoding="utf-8") as file:
            file.writelines(lines)
        return relative

    def write_log(self, stem: str, log: Log) -> str | None:
        text = log.close()
        return self.write(f"{stem}.log", [self.scrub(text)]) if text else None


def archive_in(scratch: Path, harnesses: list[Harness]) -> Archive:
    folder = f"{HISTORIES}/{secrets.token_hex(4)}"
    return Archive(scratch / "run", folder, _scrubber(scratch, harnesses))


def _scrubber(scratch: Path, harnesses: list[Harness]) -> Scrubber:
    paths = {
        Path.home(): "<home>",
        Path(sys.base_prefix): "<python>",
        places.ROOT: "<project>",
        **{harness.folder: f"<{harness.package}>" for harness in harnesses},
        places.cache(): "<cache>",
        scratch: "<scratch>",
    }
    return Scrubber({str(path): name for path, name in paths.items() if len(path.parts) > 1})
