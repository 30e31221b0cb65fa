"""Other versions than the pinned ones: `--with`, `--latest` and `--paused-on`."""

import tempfile
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from harness_compare.catalog import requirements
from harness_compare.catalog.harnesses import Harness
from harness_compare.catalog.requirements import Line
from harness_compare.catalog.uv_commands import package_name_of, uv
from harness_compare.errors import BadInput, Unmeasurable

if TYPE_CHECKING:
    from packaging.requirements import Requirement


@dataclass(frozen=True)
class Versions:
    lines: tuple[Line, ...] = ()
    latest: bool = False

    @classmethod
    def parse(
        cls, given: list[str] | None, latest: bool = False, own: list[Path] | None = None
    ) -> "Versions":
        """A relative path is looked for in the current folder, then in those of `own` harnesses."""
        folders = [Path(), *(path.parent if path.is_file() else path for path in own or [])]
        return cls(tuple(_parse_option(text.strip(), folders) for text in given or []), latest)

    def __bool__(self) -> bool:
        return self.latest or bool(self.lines)

    @property
    def names(self) -> set[str]:
        return set(map(_name, self.lines))

    @property
    def labels(self) -> list[str]:
        """For results, which hold no path, and no URL: it could carry a password."""
        return ["latest"] * self.latest + list(map(_label, self.lines))

    def move_framework_of(self, harness: Harness) -> bool:
        """Such a requirement asks for a harness as plainly as its name does."""
        framework = map(canonicalize_name, harness.manifest.packages[:1])
        return not harness.base.manifest.baseline and not self.names.isdisjoint(framework)

    def applied_to(self, harness: Harness, selected: Sequence[Harness]) -> "Versions":
        """A requirement goes to the harnesses that use its package, or to all if none does."""
        if not self.lines:
            return self
        of_others = {name for each in selected for name in _packages(each.pins)}
        of_others -= _packages(harness.pins)
        return replace(self, lines=tuple(x for x in self.lines if _name(x) not in of_others))


def _parse_option(text: str, folders: list[Path]) -> Line:
    readings = [requirements.parse(text, folder) for folder in folders]
    line = next((each for each in readings if not each.path or each.path.exists()), None)
    if line is None:
        raise BadInput(f"{text!r}: there is no {readings[0].path}.")
    try:
        line = _named(line)
    except Unmeasurable as error:
        raise BadInput(f"{text!r} is not a package that can be installed: {error}") from error
    if not line.requirement:
        raise BadInput(
            f"{text!r} is not a requirement. Write one like 'openai-agents==0.29.0' or './folder'."
        )
    return line


def _named(line: Line) -> Line:
    if line.changeable and not line.requirement:
        return requirements.with_name(line, package_name_of(line.path or line.text))
    return line


def _name(line: Line) -> str:
    return canonicalize_name(requirement.name) if (requirement := line.requirement) else ""


def _label(line: Line) -> str:
    if line.path:
        return f"{_name(line)} from a local path"
    return f"{_name(line)} from a URL" if "://" in line.text else str(line.requirement)


@cache
def _packages(pins: Path) -> frozenset[str]:
    """Pins that cannot be read fail their own harness's install, and no other's."""
    with suppress(Unmeasurable):
        return frozenset(_name(_named(line)) for line in requirements.read(pins))
    return frozenset()


def inputs(harness: Harness) -> "list[Requirement]":
    lines = requirements.read(harness.inputs) if harness.inputs.is_file() else []
    return [requirement for line in lines if (requirement := _named(line).requirement)]


def loosen(wanted: list[Line], versions: Versions) -> list[Line]:
    """Free the pins that would stand in the way. A framework's packages move together."""
    exact = {_name(x) for x in wanted if (r := x.requirement) and str(r.specifier)[:2] == "=="}
    framework_moves = bool(versions.names & exact)

    def loosened(line: Line) -> Line:
        name, requirement = _name(line), line.requirement
        if not requirement or (requirement.url and name not in versions.names):
            return line
        if name in versions.names or (name in exact and framework_moves):
            requirement.specifier, requirement.url = SpecifierSet(), None
        elif name in exact and versions.latest:
            requirement.specifier = SpecifierSet(str(requirement.specifier).replace("==", ">="))
        return Line(str(requirement))

    return [*versions.lines, *map(loosened, wanted)]


async def resolve(harness: Harness, versions: Versions, python: str, scratch: Path) -> Path:
    """A file of pins. Without `--latest`, all else stays as pinned where it can."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    pinned, pins = requirements.read(harness.pins), folder / "pins.txt"
    wanted = requirements.read(harness.inputs) if harness.inputs.is_file() else pinned
    wanted = list(map(_named, wanted))
    # A local package that only the pins name must not give way to its namesake in an index.
    local = [_named(line) for line in pinned if line.path]
    wanted += [line for line in local if _name(line) not in map(_name, wanted)]
    wanted = loosen(wanted, versions)
    (folder / "wanted.in").write_text(requirements.as_text(wanted), "utf-8")
    if not versions.latest:
        pins.write_text(requirements.as_text([x for x in pinned if not x.changeable]), "utf-8")
    resolving = ("pip", "compile", "wanted.in", "--python", python, "--exclude-newer", "false")
    await uv(
        *(*resolving, "-o", pins.name, "--no-header", "--no-annotate"),
        *(["--refresh"] if versions.latest or any(line.changeable for line in wanted) else []),
        cwd=folder,
    )
    resolved = requirements.read(pins)
    options = [line for line in wanted if line.text.startswith("-") and line.text[:3] != "-e "]
    if options or any(line.path for line in resolved):
        # uv writes the path of a local package's own local dependency relative to that package.
        # Only its lock format says where that is.
        indexed = [line for line in resolved if not line.path]
        pins.write_text(requirements.as_text(indexed), "utf-8")
        await uv(*resolving, "-c", pins.name, "-o", "pylock.toml", cwd=folder)
        located = _local_packages(folder / "pylock.toml")
        pins.write_text(requirements.as_text([*options, *indexed, *located]), "utf-8")
    return pins


def _local_packages(lock: Path) -> list[Line]:
    lines = []
    for package in tomllib.loads(lock.read_text("utf-8")).get("packages", []):
        source = package.get("directory") or package.get("archive") or {}
        if "path" in source:
            location = (lock.parent / source["path"]).resolve().as_uri()
            editable = "-e " * source.get("editable", False)
            lines.append(Line(f"{editable}{package['name']} @ {location}"))
    return lines
