"""What every command that runs harnesses does: run, print, save, and give the exit status."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from packaging.utils import canonicalize_name

from comparison import janitor, places
from comparison.cases.case import Case
from comparison.cases.probes import PROBES
from comparison.cli.output import Format, complain, emit
from comparison.cli.progress import Progress
from comparison.cli.selection import Selection
from comparison.cli.stopping import run_stoppable
from comparison.errors import BadInput, Unmeasurable, pick
from comparison.evidence import saved
from comparison.evidence.results import Document
from comparison.harnesses.catalog import Harness
from comparison.harnesses.versions import Versions, parse_requirement
from comparison.measuring.comparison_run import ComparisonRun
from comparison.measuring.entrant import Entrant
from comparison.settings import Settings
from comparison.views import markdown, run_page


def versions_of(requirements: list[str] | None, latest: bool) -> Versions:
    return Versions(tuple(map(parse_requirement, requirements or [])), latest)


def conduct(
    selection: Selection,
    versions: Versions,
    make_cases: Callable[[Progress], Sequence[Case]],
    settings: Settings,
    chosen: Format,
    out: Path | None,
    finish: Callable[[Document, ComparisonRun], None] | None = None,
) -> None:
    progress = Progress()
    entrants = [_entrant(harness, selection, versions, progress) for harness in selection.harnesses]
    if out:
        saved.check_destination(out)
    cases = make_cases(progress)
    with janitor.guarded_scratch() as scratch:
        run = ComparisonRun(entrants, cases, settings, scratch, progress.announce)
        try:
            progress.expect(len(entrants) * len(cases))
            document = run_stoppable(run.document())
        finally:
            progress.clear()
        if finish:
            finish(document, run)
        # Saved first: a closed pipe must not cost the run.
        problem = _save(document, run.archive.root / saved.HISTORIES, out)
    emit(chosen, run_page.page(document), lambda: saved.to_json(document))
    if problem and out:
        raise Unmeasurable(problem)
    if problem:
        complain(problem)
    elif chosen is Format.text and sys.stderr.isatty():
        complain(f"\nAny case in full: {places.program()} show {out or 'last'} HARNESS CASE")
    if settings.otlp:
        from comparison.measuring import collector

        run_stoppable(collector.deliver(settings.otlp, run.exports))
    sys.exit(exit_status(document, selection.named))


def exit_status(document: Document, named: set[str]) -> int:
    statuses = {result.status for result in document.results}
    if "violated" in statuses:
        return 1
    missed = any(r.status == "skipped" and r.harness in named for r in document.results)
    remedy_failed = any(r.remedy and r.remedy.status == "error" for r in document.results)
    return 3 if missed or remedy_failed or "error" in statuses else 0


def _entrant(
    harness: Harness, selection: Selection, versions: Versions, progress: Progress
) -> Entrant:
    manifest = harness.manifest
    for probe in (*manifest.unsupported, *manifest.remedies):
        if probe not in PROBES:
            try:
                meant = pick(probe, PROBES, "probe")
                raise BadInput(f"Spell the probe {probe!r} as {meant!r}.")
            except BadInput as error:
                raise BadInput(f"{harness.folder / 'harness.toml'}: {error}") from None
    # A requirement on its framework asks for a harness as plainly as its name does.
    wanted = not manifest.baseline and any(
        canonicalize_name(package) in versions.names for package in manifest.packages[:1]
    )
    install = selection.install_all or harness.name in selection.named or wanted
    return Entrant(
        harness, versions.applied_to(harness, selection.harnesses), install, progress.advance
    )


def _save(document: Document, histories: Path, out: Path | None) -> str | None:
    try:
        text = markdown.render(run_page.page(document))
        saved.save(document, text, histories, out or saved.recent_run_folder())
    except OSError as error:
        return f"The run could not be saved in {out or places.cache()}: {error.strerror or error}."
    return None
