"""Every probe, under its theme. Each is a file in the `probes/` of the pattern that it runs."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from harness_compare.errors import pick_each


class Guide(NamedTuple):
    title: str
    """The need, in a few plain words."""
    why: str
    not_proven: str
    """What a yes does not prove."""


class Preset(NamedTuple):
    """The needs of one kind of agent."""

    title: str
    needs: list[str]


_LISTED = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
THEMES: dict[str, list[str]] = {theme: list(own) for theme, own in _LISTED["themes"].items()}
_PROBES = {probe: told for own in _LISTED["themes"].values() for probe, told in own.items()}
ENTERS: dict[str, list[str]] = {probe: told.pop("enters", []) for probe, told in _PROBES.items()}
GUIDES: dict[str, Guide] = {probe: Guide(**told) for probe, told in _PROBES.items()}
PRESETS: dict[str, Preset] = {name: Preset(**each) for name, each in _LISTED["presets"].items()}
PROBES = list(GUIDES)


def guide(probe: str) -> Guide:
    """A probe from a later release has only its name."""
    return GUIDES.get(probe) or Guide(probe, "", "")


def grouped(probes: Iterable[str]) -> dict[str, list[str]]:
    """A run from a later release may hold probes that no theme here has."""
    given = list(probes)
    found = {theme: [each for each in own if each in given] for theme, own in THEMES.items()}
    found["other"] = [each for each in given if each not in PROBES]
    return {theme: own for theme, own in found.items() if own}


def pick_probes(names: Iterable[str], known: Iterable[str]) -> list[str]:
    """A theme's name stands for those of its probes that are known."""
    known = list(known)
    return _pick(names, known, grouped(known), "probe or theme")


def pick_needs(names: Iterable[str], known: Iterable[str]) -> list[str]:
    """Likewise, and a preset's name for all of its needs."""
    known = list(known)
    presets = {name: preset.needs for name, preset in PRESETS.items()}
    return _pick(names, known, grouped(known) | presets, "need, theme or preset")


def _pick(
    names: Iterable[str], known: list[str], groups: dict[str, list[str]], what: str
) -> list[str]:
    picked = pick_each(names, [*known, *groups], what)
    return list(dict.fromkeys(each for name in picked for each in groups.get(name, [name])))
