"""Finds a harness's entry points, with a remedy and a probe's switches laid over them."""

import importlib
import importlib.util
import sys
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from shared import entry_points
from shared.contract import Replacements

PACKAGE = "harness_under_test"
"""Every harness is imported under this name, since a vendor's package may have its folder's."""


class MissingEntry(Exception):
    """The harness lacks an entry point that the job needs."""


class LeftBehind(MissingEntry):
    """The entry point still runs the plain form of something that the remedy has changed."""


class Unloadable(Exception):
    """Importing a module that the job needs has raised."""


class WrongRemedy(Exception):
    """It is not there, is no table, or replaces a name that the harness lacks."""


class _Layer(NamedTuple):
    homes: set[str]
    """The modules that declare it."""
    swaps: dict[int, tuple[str, Any]]
    """By the identity of each original: its name, and its replacement."""


class Entries:
    def __init__(
        self, remedy: str | None, switches: Sequence[str] = (), left_behind: Collection[str] = ()
    ) -> None:
        """Each of `switches` names a table of replacements. They lie beneath the remedy's."""
        homes, replacements = remedy_of(remedy) if remedy else (set(), {})
        self._replaced = {k: v for k, v in replacements.items() if k in entry_points.ALL}
        self._left_behind = left_behind
        layers = [
            _layer({name.partition(".")[0], *(homes if name in self._replaced else ())}, table)
            for name in switches
            if (table := self.find(name))
        ]
        for layer in layers:
            self._replaced = {
                name: layer.swaps.get(id(entry), ("", entry))[1]
                for name, entry in self._replaced.items()
            }
        helpers = {k: v for k, v in replacements.items() if k not in entry_points.ALL}
        _rebind([*layers, _layer(homes, helpers)])

    def find(self, name: str) -> Any:
        if name in self._left_behind:
            raise LeftBehind(name)
        return self._replaced[name] if name in self._replaced else _look_up(name)

    def need(self, name: str) -> Any:
        return _present(name, self.find(name))


def remedy_of(name: str) -> tuple[set[str], Replacements]:
    """The modules that declare a remedy, and its replacements."""
    homes, found = {"remedies"}, (_look_up("remedies.REMEDIES") or {}).get(name)
    where = f"remedies.REMEDIES[{name!r}]"
    if isinstance(found, str):
        homes, where = {*homes, found}, f"{found}.REPLACES"
        found = _look_up(where)
    if not isinstance(found, Mapping):
        raise WrongRemedy(f"{where} is {'missing' if found is None else 'not a table of names'}")
    for key in found.keys() - entry_points.ALL:
        if "." not in str(key) or _look_up(key) is None:
            raise WrongRemedy(f"{where} replaces {key}, which the harness does not have")
    replacements = dict(found)
    # An inline gate would never run beside a plain `start`.
    for gate in ("human_in_the_loop", "nested_approval"):
        if found.get(f"{gate}.run") and f"{gate}.start" not in found:
            replacements = {f"{gate}.start": None, f"{gate}.resume": None, **replacements}
    return homes, replacements


def changes_of(remedy: str) -> dict[str, entry_points.Change]:
    return {
        name: "removed" if new is None else "kept" if new is _look_up(name) else "replaced"
        for name, new in remedy_of(remedy)[1].items()
    }


def _look_up(name: str) -> Any:
    module, attribute = f"{PACKAGE}.{name}".rsplit(".", 1)
    if importlib.util.find_spec(module) is None:
        return None
    try:
        return getattr(importlib.import_module(module), attribute, None)
    except Exception as error:
        raise Unloadable(error) from error


def _present(name: str, found: Any) -> Any:
    if found is None:
        raise MissingEntry(name)
    return found


def _layer(homes: set[str], replacements: Replacements) -> _Layer:
    swaps = {
        id(_present(name, _look_up(name))): (name.rpartition(".")[2], new)
        for name, new in replacements.items()
    }
    return _Layer({f"{PACKAGE}.{home}" for home in homes}, swaps)


def _rebind(layers: list[_Layer]) -> None:
    """The last layer wins. A replacement that wraps its original gets what lies beneath it."""
    swaps = [(layer.homes, key, *swap) for layer in layers for key, swap in layer.swaps.items()]
    for module in [
        each for name, each in sys.modules.items() if name.startswith(PACKAGE) and swaps
    ]:
        for variable, original in list(vars(module).items()):
            for homes, key, name, new in swaps:
                # Equal numbers and texts may be one object, so those go by their name too.
                if key != id(original) or not (callable(original) or variable == name):
                    continue
                if module.__name__ in (*homes, getattr(new, "__module__", None)):
                    break
                setattr(module, variable, new)
