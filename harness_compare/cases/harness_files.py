"""What a harness's folder holds about the patterns: its declarations and its code."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import create_model

from harness_compare import cases
from harness_compare.cases.harness_imports import imported_files
from harness_compare.cases.pattern import Declaration, Pattern
from harness_compare.catalog.harnesses import Harness, declared_in
from harness_compare.errors import BadInput, pick
from harness_compare.toml_files import Strict, validated
from shared import entry_points


@cache
def _sections() -> type[Strict]:
    fields: dict[str, Any] = {
        each.section: (each.declaration | None, None) if each.optional else each.declaration
        for each in cases.patterns()
    }
    return create_model("Sections", __base__=Strict, **fields)


def declarations(harness: Harness) -> dict[str, Declaration]:
    place = declared_in(harness.folder, harness.remedy)
    tables = validated(place, _sections(), harness.manifest.model_extra)
    return {section: table for section, table in tables if table}


def check_manifest(harness: Harness) -> None:
    declarations(harness)
    known = [probe for each in cases.patterns() for probe in each.probes]
    known += [each.name for each in cases.patterns() if each.optional]
    for probe in {*harness.manifest.unsupported, *harness.manifest.notes} - set(known):
        try:
            raise BadInput(f"Spell the probe {probe!r} as {pick(probe, known, 'probe')!r}.")
        except BadInput as error:
            raise BadInput(f"{declared_in(harness.folder, harness.remedy)}: {error}") from None


def own_code(harness: Harness, patterns: Iterable[str] = cases.PATTERNS) -> dict[str, str]:
    """By file, all that a user of this configuration would write."""
    return _read(_plain_files(harness, patterns)) | remedy_code(harness)


def probe_code(harness: Harness) -> dict[str, str]:
    """By file, what probes run beyond the patterns."""
    modules = sorted({entry.partition(".")[0] for entry in entry_points.ALL})
    plain = _plain_files(harness)
    return _read(file for file in _with_imports(harness, modules) if file not in plain)


def pattern_code(harness: Harness, pattern: Pattern) -> dict[str, str]:
    """Its file, and what that uses of others, but for the model client that all patterns share."""
    from harness_compare.catalog.code_graph import CodeGraph, Name

    graph, module = CodeGraph(harness.folder), pattern.module
    return graph.excerpts(
        [Name(module, name) for name in graph.module(module).statements], ["model"]
    )


def digest(harness: Harness) -> str:
    files = sorted({*harness.folder.glob("*.py"), *harness.folder.glob("[!.]*/*.py")})
    settings = repr((harness.manifest.env, harness.manifest.engines, harness.remedy)).encode()
    return hashlib.sha256(b"\0".join([settings, *map(Path.read_bytes, files)])).hexdigest()[:16]


def remedy_code(harness: Harness) -> dict[str, str]:
    if not harness.remedy:
        return {}
    from harness_compare.catalog import remedies

    return remedies.code(harness, [file.stem for file in _plain_files(harness)])


def _plain_files(harness: Harness, patterns: Iterable[str] = cases.PATTERNS) -> list[Path]:
    return _with_imports(harness, [*(each.module for each in cases.patterns(patterns)), "model"])


def _with_imports(harness: Harness, modules: list[str]) -> list[Path]:
    files = [path for name in modules if (path := harness.folder / f"{name}.py").is_file()]
    for file in files:
        for name in imported_files(file.read_text("utf-8-sig", "replace")):
            if (path := harness.folder / name).is_file() and path not in files:
                files.append(path)
    return files


def _read(files: Iterable[Path]) -> dict[str, str]:
    return {file.name: file.read_text("utf-8-sig", "replace") for file in files}
