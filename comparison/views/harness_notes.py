"""What every view says about its harnesses: versions, engines, glue, and rows with no result."""

import re
from collections.abc import Iterator

from comparison.evidence.results import Document, HarnessInfo, Result
from comparison.views.blocks import STATUS_TONES, Block, Cell, Heading, Items, Paragraph

DECLARED = "†"
DECLARED_KEY = f"{DECLARED} declared by the harness; all else is observed."


def info_of(document: Document, harness: str) -> HarnessInfo:
    return document.harnesses.get(harness) or HarnessInfo()


def title(document: Document, harness: str) -> str:
    info = info_of(document, harness)
    versions = ", ".join(f"{name} {version}" for name, version in list(info.versions.items())[:1])
    engine = f"{info.engine} engine" if info.engine else ""
    details = ", ".join(filter(None, ["no framework" * info.baseline, versions, engine]))
    return f"{harness} ({details})" if details else harness


def provenance(document: Document) -> str:
    machine = document.machine
    return (
        f"Measured on {document.created[:10]} by harness-compare {document.tool_version} "
        f"({machine.get('system')}, {machine.get('cores')} cores, Python {machine.get('python')})."
    )


def status(results: list[Result]) -> Cell:
    worst = next(
        name
        for name in ("violated", "error", "ok", "unsupported", "skipped")
        if any(result.status == name for result in results)
    )
    return Cell(worst, STATUS_TONES[worst])


def skipped_whole(results: list[Result]) -> bool:
    return all(result.status == "skipped" for result in results)


def by_harness(results: list[Result]) -> dict[str, list[Result]]:
    grouped: dict[str, list[Result]] = {}
    for result in results:
        grouped.setdefault(result.harness, []).append(result)
    return grouped


def reasons(results: list[Result]) -> Iterator[Block]:
    lines = {
        (
            result.harness,
            Cell(f"{result.status}: {result.reason}", STATUS_TONES[result.status]),
        ): None
        for result in results
        if result.status != "ok" and not _install_command(result)
    }
    if lines:
        yield Items(list(lines))


def who_stores(document: Document, probes: list[str]) -> Iterator[Block]:
    """For probes that restart a paused run, since there the storage is not the framework's."""
    names = [name for name, i in document.harnesses.items() if i.python and i.store == "caller"]
    if names and any(probe.startswith(("approval-", "effect-")) for probe in probes):
        yield Paragraph(
            f"The caller stores a paused run, as the docs show and with no lock, in{DECLARED}: "
            f"{', '.join(names)}.",
            "dim",
        )


def _install_command(result: Result) -> str | None:
    found = re.fullmatch(r"not installed: run `(.*)`", result.reason or "")
    return found[1] if found else None


def not_installed(document: Document) -> Iterator[Block]:
    """Once for a whole run, and short enough for each command to stay on one line."""
    commands = {r.harness: command for r in document.results if (command := _install_command(r))}
    if commands:
        yield Heading("Not installed", 2)
        yield Items([(name, Cell(f"skipped: {each}", "dim")) for name, each in commands.items()])


def caveats(document: Document, names: list[str] | None = None) -> Iterator[Block]:
    lines: list[tuple[Cell | str, Cell | str]] = []
    for name, info in document.harnesses.items():
        if not info.python or (names is not None and name not in names):
            continue
        if info.engine:
            lines.append((name, f"ran on the {info.engine} engine. {info.engine_note or ''}"))
        if info.python.split(".")[:2] != str(document.machine.get("python")).split(".")[:2]:
            lines.append((name, f"ran on Python {info.python}"))
        if info.asked_versions:
            lines.append((name, f"ran on other versions: {', '.join(info.asked_versions)}"))
        if info.gate_kind == "glue":
            lines.append((name, "its gate is our glue: the framework has no tool approval"))
        lines += [(name, f"override{DECLARED}: {override}") for override in info.overrides]
    if lines:
        yield Items(lines)
