"""The code behind a cell."""

from functools import cache
from typing import NamedTuple

from harness_compare import cases
from harness_compare.cases import themes
from harness_compare.cases.harness_imports import imported_files
from harness_compare.results.document import Document
from harness_compare.results.rows import Result

_imported = cache(imported_files)


class Ran(NamedTuple):
    of_remedy: dict[str, str]
    plain: dict[str, str]
    """By file, the entry points first."""
    whole: bool
    """False for a run from before `probe_code` was kept, if the probe needs some of that."""


def of_cell(document: Document, row: Result) -> Ran:
    framework = document.framework(row.harness)
    plain = document.info(framework)
    own = {} if row.same_as or framework == row.harness else document.info(row.harness).code
    kept, entered = plain.code | plain.probe_code, _entered(row)
    names = [f"{module}.py" for module in entered]
    # A remedy's excerpt of a file stands in for the whole.
    names += [name for source in own.values() for name in _imported(source) if name not in own]
    for name in names:
        names += [each for each in _imported(kept.get(name, "")) if each not in names]
    beyond = set(entered) - _homes().keys()
    return Ran(
        own,
        {name: kept[name] for name in [*names, "model.py"] if name in kept},
        bool(plain.code and (plain.probe_code or not beyond)),
    )


def _entered(row: Result) -> list[str]:
    home = [module for module, probes in _homes().items() if row.probe in probes]
    switched = ["streaming"] * (row.facts.get("modes") == "both")
    return [*(themes.ENTERS.get(row.probe or "") or home), *switched]


@cache
def _homes() -> dict[str, list[str]]:
    return {pattern.module: pattern.probes for pattern in cases.patterns()}
