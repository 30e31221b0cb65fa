"""Measure harnesses and publish them: `python -m maintenance.publish [NAME...]`.

Rewrites their result files, which ship in the package, and all that the docs draw from them.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness_compare import ROOT
from harness_compare.cases import DEFAULT_PATTERNS, themes
from harness_compare.cases.scorecard import SCORECARD
from harness_compare.catalog import engines, harnesses
from harness_compare.catalog.harnesses import Harness
from harness_compare.errors import BadInput, Unavailable, Unmeasurable, pick_each
from harness_compare.results import published, saved, saving
from harness_compare.results.document import Document
from harness_compare.results.merging import merge
from harness_compare.results.rows import TIMINGS, Result
from maintenance import generated_docs, top_up
from maintenance.refresh import Outdated, refreshed

COMMANDS = ("run", "scorecard", "probe")
_UNMEASURED = ("error", "skipped")


def read(name: str) -> Document:
    if name not in published.names():
        raise Outdated(f"{name} has never been published")
    return published.read(name)


def measure(command: str, names: list[str], repeat: int, *more: str) -> Document:
    arguments = [sys.executable, str(ROOT / "compare.py"), command, "--only", ",".join(names)]
    arguments += more
    if command == "run":
        arguments += ["--all-patterns", "--remedies"]
    if command == "probe":
        arguments += ["--repeat", str(repeat)]
    with tempfile.TemporaryDirectory() as out:
        done = subprocess.run([*arguments, "--out", out], stdout=subprocess.PIPE, text=True)
        if not (Path(out) / saved.RESULTS).exists():
            raise Unmeasurable(f"{done.stdout}\n`{command}` exited {done.returncode}.")
        document = saved.load(Path(out) / saved.RESULTS)
    for result in document.results:
        for evidence in filter(None, (result, result.remedy)):
            # Each result keeps its steps. The rest holds the frameworks' own words, and stays out.
            evidence.history, evidence.log, evidence.texts = None, None, {}
    return document


def gaps(document: Document) -> Iterator[str]:
    """Why it cannot be published. A violation is a result, unless all other cases build on it."""
    for row in document.results:
        basic = row.case.partition("/")[0] in (*DEFAULT_PATTERNS, SCORECARD)
        if row.status in _UNMEASURED or (row.status == "violated" and basic):
            yield f"{row.harness}, {row.case}: {row.reason}"
        yield from (f"{fact}: {why}" for fact, why in row.unmeasured.items() if fact in TIMINGS)


def is_whole(name: str, runs: Iterable[Document]) -> bool:
    """If not, it says why."""
    gap = next((gap for run in runs for gap in gaps(run.with_remedies(name))), None)
    if gap:
        warn(f"{name} is not published: {gap}.")
    return not gap


def command_of(row: Result) -> str:
    return "probe" if row.probe else "scorecard" if row.case == SCORECARD else "run"


def updated(name: str, old: Document | None, runs: dict[str, Document]) -> Document:
    """A harness's file: the rows of each command from its new run, or else from the old file."""
    parts = []
    for command in COMMANDS:
        source = runs.get(command, old)
        assert source, "a first publication takes every command"
        part = source.with_remedies(name)
        part.results = [row for row in part.results if command_of(row) == command]
        part.questions = {probe: part.questions[probe] for probe in part.probes}
        origin = next(each for each in part.measured if each.command in (command, ""))
        part.origins = [origin.model_copy(update={"command": command})]
        parts.append(part)
    document = merge(parts)
    if any(" #" in each for each in document.harnesses):
        raise Outdated(f"{name}: its other rows are from other packages, code or engines")
    # Of a harness's description and the settings, the new wins over the kept.
    newest = merge([document, *(run.with_remedies(name) for run in runs.values())])
    own = {"results", "questions", "origins"}
    return newest.model_copy(update={field: getattr(document, field) for field in own})


def need_real_engines(chosen: list[Harness]) -> None:
    for harness in chosen:
        for each in (harness, *harness.remedies):
            try:
                engine = engines.choose(each.manifest.engines)
            except Unavailable as reason:
                raise BadInput(f"{each.name}: {reason}.") from reason
            if engine and not engine.real:
                raise BadInput(f"{each.name} is published from its real engine only. {engine.note}")


def measured(chosen: list[Harness], commands: list[str], repeat: int) -> dict[str, Document]:
    need_real_engines(chosen)
    names, kept = [h.name for h in chosen], [each for each in COMMANDS if each not in commands]
    old = {name: read(name) for name in names if kept}
    runs = {}
    for command in COMMANDS:
        if command in commands and names:
            runs[command] = measure(command, names, repeat)
            names = [name for name in names if is_whole(name, [runs[command]])]
    return {name: updated(name, old.get(name), runs) for name in names}


def missing(chosen: list[Harness], again: list[str], repeat: int) -> dict[str, Document]:
    """Measures new probes and those in `again`, and all of each remedy whose code has changed."""
    need_real_engines(chosen)
    old = {each.name: read(each.name) for each in chosen}
    changed = {each.name: top_up.changed_remedies(old[each.name], each) for each in chosen}
    every = top_up.every_probe()
    new = [p for p in every if p in again or any(p not in each.probes for each in old.values())]
    runs = [measure("probe", list(old), repeat, *new)] if new else []
    if remedies := [name for names in changed.values() for name in names]:
        runs.append(measure("run", remedies, repeat))
        runs.append(measure("probe", remedies, repeat, *set(every) - set(new)))
    documents = {}
    for harness in chosen:
        name = harness.name
        own = [run for run in runs if run.with_remedies(name).results]
        if is_whole(name, own):
            documents[name] = top_up.topped_up(old[name], harness, own, changed[name])
    return documents


def warn_of_a_moved_baseline(document: Document) -> None:
    """An overhead is over the baseline that ran beside it, which may not be the published one."""
    bases = {
        row.harness: [
            int(row.facts[total] or 0) - int(row.facts[overhead] or 0)
            for total, overhead in (
                ("model_calls", "overhead_calls"),
                ("content_bytes", "overhead_content_bytes"),
            )
        ]
        for row in document.of_case(SCORECARD)
    }
    over = {row.harness: str(row.facts["overhead_over"]) for row in document.of_case(SCORECARD)}
    if apart := [name for name, base in bases.items() if base != bases.get(over[name])]:
        warn(f"{', '.join(apart)}: overhead is over another baseline. Use --measure scorecard.")


def warn(message: str) -> None:
    print(message, file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m maintenance.publish", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: every harness")
    parser.add_argument(
        "--repeat", type=int, default=5, metavar="N", help="runs of each probe (default: 5)"
    )
    how = parser.add_mutually_exclusive_group()
    how.add_argument(
        "--measure",
        action="append",
        metavar=",".join(COMMANDS),
        help="only these; other rows are kept",
    )
    how.add_argument(
        "--refresh",
        action="store_true",
        help="measure nothing: take new comments and declared text",
    )
    how.add_argument(
        "--missing",
        nargs="*",
        metavar="PROBE",
        help="only new probes, those named, and remedies whose code has changed",
    )
    given = parser.parse_args()
    try:
        chosen = harnesses.select(given.names, None)
        if any(each.is_remedy for each in chosen):
            raise BadInput("A remedy is published with its harness: name that.")
        if given.refresh:
            documents = {each.name: refreshed(read(each.name), each) for each in chosen}
        elif given.missing is not None:
            again = themes.pick_probes(given.missing, top_up.every_probe())
            documents = missing(chosen, again, given.repeat)
        else:
            commands = pick_each(given.measure or COMMANDS, COMMANDS, "measurement")
            if not commands:
                raise BadInput("--measure names no measurement.")
            documents = measured(chosen, commands, given.repeat)
    except Outdated as reason:
        sys.exit(f"{reason}, so measure it in full. Nothing is published.")
    except (BadInput, Unmeasurable) as error:
        sys.exit(f"{error} Nothing is published.")
    files = [published.files(name, document) for name, document in documents.items()]
    saving.write_whole({path: text for own in files for path, text in own.items()})
    warn_of_a_moved_baseline(saved.load(saved.PUBLISHED))
    generated_docs.main()
    sys.exit(len(documents) < len(chosen))


if __name__ == "__main__":
    main()
