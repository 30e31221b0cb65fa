"""Finds harnesses by their `harness.toml`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from comparison import places
from comparison.errors import BadInput
from comparison.harnesses.manifest import Manifest
from comparison.toml_files import read_toml

MANIFEST = "harness.toml"
PATTERN_FILES = ("orchestrator_workers.py", "human_in_the_loop.py", "model.py")
_RELATIVE_IMPORT = re.compile(r"^\s*from \.(\w*) import (\([^)]*|.*)", re.MULTILINE)


@dataclass(frozen=True)
class Harness:
    folder: Path
    manifest: Manifest

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def package(self) -> str:
        return package_name(self.name)

    @property
    def pins(self) -> Path:
        return self.folder / "requirements.txt"

    @property
    def inputs(self) -> Path:
        return self.folder / "requirements.in"

    @property
    def own_code(self) -> list[Path]:
        """The pattern and model files, with any modules of the harness that they import."""
        files = [path for name in PATTERN_FILES if (path := self.folder / name).is_file()]
        for file in files:
            for module, names in _RELATIVE_IMPORT.findall(file.read_text("utf-8-sig", "replace")):
                for name in [module] if module else re.findall(r"\w+", names):
                    if (path := self.folder / f"{name}.py").is_file() and path not in files:
                        files.append(path)
        return files

    @property
    def pinned_versions(self) -> dict[str, str]:
        pinned = re.findall(
            r"^([\w.-]+)==([^\s;]+)", self.pins.read_text("utf-8-sig"), re.MULTILINE
        )
        return {canonicalize_name(name): version for name, version in pinned}

    @property
    def pinned_version(self) -> str | None:
        framework = next(iter(self.manifest.packages), "")
        return self.pinned_versions.get(canonicalize_name(framework))


def package_name(name: str) -> str:
    return f"{name.replace('-', '_')}_harness"


def load(path: Path) -> Harness:
    folder = path.parent if path.name == MANIFEST else path
    if not folder.exists() and Path(package_name(str(path))).is_dir():
        # The name that was given to `new`, rather than the folder that it wrote.
        folder = Path(package_name(str(path)))
    for required in (MANIFEST, "__init__.py", "requirements.txt"):
        if not (folder / required).is_file():
            raise BadInput(f"{folder} is not a harness folder: it has no {required}.")
    return Harness(folder.resolve(), read_toml(folder / MANIFEST, Manifest))


def discover(own: Iterable[Harness] = ()) -> dict[str, Harness]:
    """The shipped harnesses and the user's own: the baseline first, then by name."""
    found: dict[str, Harness] = {}
    for harness in (*map(load, places.ROOT.glob(f"*_harness/{MANIFEST}")), *own):
        if found.setdefault(harness.name, harness).folder != harness.folder:
            raise BadInput(
                f"Two harnesses are named {harness.name!r}. "
                f"Change the name in {harness.folder / MANIFEST}."
            )
    return dict(sorted(found.items(), key=lambda item: (not item[1].manifest.baseline, item[0])))
