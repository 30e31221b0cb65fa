"""Each harness's own environment in the cache: finding, building and removing it."""

import hashlib
import json
import re
import shutil
import sys
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from packaging.specifiers import SpecifierSet

from harness_compare import places
from harness_compare.catalog import requirements
from harness_compare.catalog.engines import Engine
from harness_compare.catalog.harnesses import Harness
from harness_compare.errors import Unmeasurable
from shared.contract import Endpoint

READY = "ready.json"
"""Written last, so that an interrupted install is not taken for a finished one."""
_FOLDER_NAME = re.compile(r"[a-z0-9-]+\.[a-z]+-?[0-9]+\.[0-9a-f]{12}")
# A pattern that starts with a newline is many times faster than one that starts with `^`.
_INCLUDES = re.compile(rb"\n\s*(-r|--requirement)")


@dataclass(frozen=True)
class Environment:
    folder: Path
    python_version: str
    packages: dict[str, str]

    @property
    def python(self) -> Path:
        return self.folder / "bin" / "python"

    @property
    def base(self) -> Path:
        """Where the Python that it was built on is installed."""
        return self.python.resolve().parent.parent


@dataclass(frozen=True)
class Installation:
    """A harness that is ready to run."""

    harness: Harness
    environment: Environment
    engine: Engine | None = None
    before_upgrade: Environment | None = None
    """What an upgrade starts from, if a case needs that: the pins, or those of `--paused-on`."""
    other_versions: bool = False
    """Whether it runs on any that its code was not written for."""
    wire: str = Endpoint.wire


def suits(harness: Harness, python_version: str) -> bool:
    return SpecifierSet(harness.manifest.python).contains(python_version, prereleases=True)


def folder_for(harness: Harness, pins: Path) -> Path:
    content = pins.read_bytes()
    if _INCLUDES.search(b"\n" + content):
        content = requirements.as_text(requirements.read(pins)).encode()
    key = hashlib.sha256(content + harness.manifest.python.encode()).hexdigest()[:12]
    name = f"{harness.manifest.name}.{sys.implementation.cache_tag}.{key}"
    return places.cache() / "envs" / name


def site_packages(folder: Path) -> list[Path]:
    return list(folder.glob("lib/python*/site-packages"))


def count_distributions(folder: Path) -> int:
    return sum(1 for site in site_packages(folder) for _ in site.glob("*.dist-info"))


def open_finished(harness: Harness, folder: Path) -> Environment | None:
    try:
        environment = Environment(folder, **json.loads((folder / READY).read_bytes()))
        whole = count_distributions(folder) == len(environment.packages)
        usable = environment.python.exists() and suits(harness, environment.python_version)
        return environment if whole and usable else None
    except (OSError, ValueError, TypeError):
        return None


def pinned(harness: Harness) -> Environment | None:
    try:
        return open_finished(harness, folder_for(harness, harness.pins))
    except Unmeasurable:
        return None


def in_project(harness: Harness) -> bool:
    """Whether `uv sync` has put its framework in our own environment."""
    return any(any(metadata.distributions(name=name)) for name in harness.manifest.packages[:1])


def state(harness: Harness) -> str:
    if pinned(harness):
        return "installed"
    if harness.is_remedy:
        return "not installed" if harness.has_own_pins else state(harness.base)
    if harness.manifest.default or in_project(harness):
        return "built on first use"
    return "not installed"


def is_installed(harness: Harness) -> bool:
    return state(harness) != "not installed"


def cached_names() -> set[str]:
    return {folder.name.partition(".")[0] for folder in folders_of("*")}


def download_megabytes(harness: Harness) -> int | None:
    text = harness.inputs.read_text("utf-8-sig", "replace") if harness.inputs.is_file() else ""
    stated = re.search(r"Download: ([0-9]+) MB", text)
    return int(stated[1]) if stated else None


def folders_of(name: str) -> list[Path]:
    return [path for path in (places.cache() / "envs").glob(f"{name}.*") if _is_ours(path)]


def _is_ours(folder: Path) -> bool:
    """Named as we name them, with the pins or, if the install was cut short, the lock."""
    if not _FOLDER_NAME.fullmatch(folder.name) or folder.is_symlink() or not folder.is_dir():
        return False
    return (folder / "pins.txt").is_file() or Path(lock_path(folder)).is_file()


def lock_path(folder: Path) -> str:
    return f"{folder}.lock"


def remove(folder: Path) -> None:
    if folder.is_symlink():
        raise Unmeasurable(f"{folder} is a link that we did not make: remove it")
    (folder / READY).unlink(missing_ok=True)
    if folder.exists():
        shutil.rmtree(folder)
