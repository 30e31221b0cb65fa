"""What every view says about its harnesses: versions, engines, glue, and rows with no result."""

import re
from collections.abc import Iterator

from harness_compare import cases
from harness_compare.results.document import Document, HarnessInfo
from harness_compare.results.rows import Result
from harness_compare.results.wording import DECLARED
from harness_compare.views.blocks import STATUS_TONES, Block, Cell, Heading, Items, Paragraph

DECLARED_KEY = f"{DECLARED} declared by the harness; all else is observed."


def title(document: Document, harness: str) -> str:
    info = document.info(harness)
    versions = ", ".join(f"{name} {version}" for name, version in list(info.versions.items())[:1])
    engine = f"{info.engine} engine" if info.engine else ""
    details = ", ".join(filter(None, ["no framework" * info.baseline, versions, info.wire, engine]))
    return f"{harness} ({details})" if details else harness


def full_name(document: Document, harness: str) -> str:
    """As its makers write it. Where that would not tell it from another, its name here."""
    info = document.info(harness)
    if info.remedy and info.remedy.of in document.harnesses:
        return f"{full_name(document, info.remedy.of)} + {info.remedy.name}"
    namesakes = [i for i in document.harnesses.values() if i.title == info.title and not i.remedy]
    is_own = info.title and namesakes == [info] and not (info.baseline or info.agent)
    return info.title if is_own else harness


def provenance(document: Document) -> str:
    origins = document.measured
    first, *later = sorted({origin.created[:10] for origin in origins})
    when = f"from {first} to {later[-1]}" if later else f"on {first}"
    releases = " and ".join(sorted({origin.tool_version for origin in origins}))
    machines = {
        f"{m.get('system')}, {m.get('cores')} cores, Python {m.get('python')}"
        for m in (origin.machine for origin in origins)
    }
    return f"Measured {when} by harness-compare {releases} ({'; '.join(sorted(machines))})."


def status(results: list[Result]) -> Cell:
    order = ("violated", "error", "ok", "unsupported", "skipped")
    worst = min((result.status for result in results), key=order.index)
    return Cell(worst, STATUS_TONES[worst])


def by_harness(results: list[Result]) -> dict[str, list[Result]]:
    grouped: dict[str, list[Result]] = {}
    for result in results:
        grouped.setdefault(result.harness, []).append(result)
    return grouped


def reasons(results: list[Result]) -> Iterator[Block]:
    unwell = [row for row in results if row.status != "ok" and not _install_command(row)]
    lines = [(r.harness, Cell(f"{r.status}: {r.reason}", STATUS_TONES[r.status])) for r in unwell]
    if lines:
        yield Items(list(dict.fromkeys(lines)))


def on_probes(document: Document, probes: list[str]) -> Iterator[Block]:
    for pattern in cases.patterns():
        yield from (Paragraph(note, "dim") for note in pattern.probe_notes(document, probes))


def wires(document: Document) -> Iterator[Block]:
    """For a view that has no column for them."""
    speakers: dict[str, list[str]] = {}
    for name, info in document.harnesses.items():
        if info.wire:
            speakers.setdefault(info.wire, []).append(name)
    if speakers:
        yield Items(
            [(Cell(f"{wire} API", "dim"), ", ".join(who)) for wire, who in speakers.items()]
        )


def warnings(info: HarnessInfo) -> dict[str, str]:
    return {k: v for pattern in cases.patterns() for k, v in pattern.warnings(info).items()}


def _install_command(result: Result) -> str:
    return "".join(re.findall(r"^not installed: run `(.*)`$", result.reason or ""))


def not_installed(document: Document) -> Iterator[Block]:
    """Once for a whole run, and short enough for each command to stay on one line."""
    commands = {r.harness: command for r in document.results if (command := _install_command(r))}
    if commands:
        yield Heading("Not installed", 2)
        yield Items([(name, Cell(f"skipped: {each}", "dim")) for name, each in commands.items()])


def caveats(
    document: Document, names: list[str] | None = None, overrides: bool = True
) -> Iterator[Block]:
    lines: list[tuple[Cell | str, Cell | str]] = []
    for name, info in document.harnesses.items():
        if not info.python or (names is not None and name not in names):
            continue
        if info.engine:
            lines.append(
                (name, f"ran on the {info.engine} engine. {info.engine_note or ''}".strip())
            )
        if info.python.split(".")[:2] != str(document.machine.get("python")).split(".")[:2]:
            lines.append((name, f"ran on Python {info.python}"))
        if info.asked_versions:
            lines.append((name, f"ran on other versions: {', '.join(info.asked_versions)}"))
        if info.paused_on is not None:
            before = ", ".join(
                f"{package} {version}" for package, version in info.paused_on.items()
            )
            lines.append((name, f"paused on {before or 'the same versions'} before the upgrade"))
        lines += [(name, warning) for warning in warnings(info).values()]
        changed = info.overrides if overrides else []
        lines += [(name, f"changes a default{DECLARED}: {each}") for each in changed]
    # What a remedy shares with its plain form is said once.
    lines = [
        (name, text)
        for name, text in lines
        if name == (plain := document.framework(str(name))) or (plain, text) not in lines
    ]
    if lines:
        yield Items(lines)
