"""Finds harnesses by their `harness.toml`, and picks those that a command is about."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.utils import canonicalize_name

from harness_compare import ROOT
from harness_compare.catalog.manifest import Manifest
from harness_compare.errors import BadInput, pick, split_names
from harness_compare.toml_files import read_toml, validated

MANIFEST = "harness.toml"


@dataclass(frozen=True)
class Harness:
    folder: Path
    manifest: Manifest
    named: bool = False
    """Asked for by name, so that skipping it is a failure to measure."""
    standby: bool = False
    """A further baseline, which runs only if a result needs it to compare with."""
    remedy: str | None = None
    plain: "Harness | None" = None
    """What its remedy is laid over."""

    @property
    def name(self) -> str:
        laid_over = self.remedy and not self.base.manifest.adopts
        return self.manifest.name + f"+{self.remedy}" * bool(laid_over)

    @property
    def is_remedy(self) -> bool:
        return self.name != self.manifest.name

    @property
    def base(self) -> "Harness":
        """The plain form, which may be this one."""
        return self.plain or self

    @property
    def has_own_pins(self) -> bool:
        return self.pins != self.base.pins

    @property
    def pins(self) -> Path:
        return self.folder / self.manifest.requirements

    @property
    def inputs(self) -> Path:
        return self.pins.with_suffix(".in")

    @property
    def remedies(self) -> list["Harness"]:
        return list(map(self.with_remedy, self.manifest.remedies))

    def with_remedy(self, name: str) -> "Harness":
        where = declared_in(self.folder, name)
        manifest = validated(where, Manifest, self.manifest.with_remedy(name))
        if manifest.name != self.name or manifest.remedies:
            raise BadInput(f"{where}: a remedy has no name or remedies of its own.")
        if not (self.folder / manifest.requirements).is_file():
            raise BadInput(f"{where}: there is no {manifest.requirements}.")
        return Harness(self.folder, manifest, remedy=name, plain=self)

    @property
    def pinned_versions(self) -> dict[str, str]:
        # Pins that cannot be decoded are reported by the install.
        text = self.pins.read_text("utf-8-sig", "replace")
        pinned = re.findall(r"\n([\w.-]+)==([^\s;]+)", f"\n{text}")
        return {canonicalize_name(name): version for name, version in pinned}

    @property
    def pinned_version(self) -> str | None:
        framework = next(iter(self.manifest.packages), "")
        return self.pinned_versions.get(canonicalize_name(framework))


def declared_in(folder: Path, remedy: str | None) -> str:
    """The place in a manifest that an error is about."""
    return f"{folder / MANIFEST}" + f", remedies.{remedy}" * bool(remedy)


def package_name(name: str) -> str:
    return f"{name.replace('-', '_')}_harness"


def load(path: Path) -> Harness:
    folder = path.parent if path.name == MANIFEST else path
    if not folder.exists() and Path(package_name(str(path))).is_dir():
        # The name that was given to `new`, rather than the folder that it wrote.
        folder = Path(package_name(str(path)))
    _must_have(folder, MANIFEST, "__init__.py")
    harness = Harness(folder.resolve(), read_toml(folder / MANIFEST, Manifest))
    _must_have(folder, harness.manifest.requirements)
    if (adopted := harness.manifest.adopts) is None:
        return harness
    return harness.with_remedy(pick(adopted, harness.manifest.remedies, f"remedy in {MANIFEST}"))


def _must_have(folder: Path, *files: str) -> None:
    for file in files:
        if not (folder / file).is_file():
            raise BadInput(f"{folder} is not a harness folder: it has no {file}.")


def discover(own: Iterable[Harness] = ()) -> dict[str, Harness]:
    """The shipped harnesses and the user's own: the baseline first, then by name."""
    found: dict[str, Harness] = {}
    for harness in (*map(load, ROOT.glob(f"*_harness/{MANIFEST}")), *own):
        if found.setdefault(harness.name, harness).folder != harness.folder:
            raise BadInput(
                f"Two harnesses are named {harness.name!r}. "
                f"Change the name in {harness.folder / MANIFEST}."
            )
    return dict(sorted(found.items(), key=lambda item: (not item[1].manifest.baseline, item[0])))


def find(name: str, known: dict[str, Harness]) -> Harness:
    """A harness, or with `HARNESS+REMEDY` one of its remedies."""
    plain, plus, remedy = name.partition("+")
    harness = known[pick(plain, known, "harness")]
    if not plus:
        return harness
    return harness.with_remedy(pick(remedy, harness.manifest.remedies, f"remedy of {harness.name}"))


def select(
    only: list[str] | None, paths: list[Path] | None, baseline: bool = False, remedies: bool = False
) -> list[Harness]:
    """All, or those in `only` with the user's own. If wanted, the baselines and their remedies."""
    own = [load(path) for path in paths or []]
    known = discover(own)
    asked = [find(name, known) for name in split_names(only or [])]
    if only and not asked and not own:
        raise BadInput("--only names no harness.")
    # The folder of a remedy that is asked for does not ask for its plain form as well.
    found_in = {each.folder for each in asked}
    named = {each.name for each in asked} | {h.name for h in own if h.folder not in found_in}
    chosen = []
    for plain in known.values():
        wanted = not only or plain.name in named
        looked_at = (remedies and wanted) or plain.folder in found_in or plain.manifest.baseline
        for each in [plain, *(plain.remedies if looked_at else ())]:
            if each.name in named or (wanted and (remedies or each is plain)):
                chosen.append(replace(each, named=each.name in named))
            elif baseline and each.manifest.baseline:
                chosen.append(replace(each, standby=each is not plain))
    return chosen
