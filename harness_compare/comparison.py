"""What every command that runs an agent does: check, run, save, and give the exit status."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from harness_compare import description, janitor, places
from harness_compare.cases.harness_files import check_manifest
from harness_compare.catalog.harnesses import Harness
from harness_compare.errors import Unmeasurable
from harness_compare.results import saved, saving
from harness_compare.results.document import Document
from harness_compare.runner.archive import Archive
from harness_compare.runner.case import OPTIONAL, Case
from harness_compare.runner.run import Observer, Run
from harness_compare.runner.settings import Settings
from harness_compare.views import markdown, run_page

Measure = Callable[[Path], Awaitable[tuple[Document, Archive]]]
"""Given a scratch folder."""


class Outputs(NamedTuple):
    show: Callable[[Document], None]
    out: Path | None = None
    junit: Path | None = None


async def measured(measure: Measure, outputs: Outputs, observer: Observer) -> Document:
    """Refuses a bad destination first, and saves before it shows: a closed pipe costs no run."""
    show, out, junit_file = outputs
    if out:
        saving.check_destination(out)
    if junit_file:
        saving.check_page("--junit", junit_file)
    with janitor.guarded_scratch() as scratch:
        document, archive = await measure(scratch)
        problem = _save(document, archive, out)
    try:
        if junit_file:
            from harness_compare.views import junit

            saving.write_page("--junit", junit_file, junit.render(document))
    finally:
        show(document)
    if problem and out:
        raise Unmeasurable(problem)
    if problem:
        observer.announce(problem)
    return document


async def compare(
    harnesses: list[Harness],
    cases: Sequence[Case],
    settings: Settings,
    outputs: Outputs,
    observer: Observer,
    contract: Sequence[Case] = (),
) -> int:
    exports: list[bytes] = []

    async def measure(scratch: Path) -> tuple[Document, Archive]:
        run = Run(harnesses, cases, settings, scratch, observer, contract)
        await run.measure()
        exports.extend(run.exports)
        return description.document(run, cases), run.archive

    for harness in harnesses:
        check_manifest(harness)
    document = await measured(measure, outputs, observer)
    if settings.otlp:
        from harness_compare.runner import collector

        await collector.deliver(settings.otlp, exports)
    named = {harness.name for harness in harnesses if harness.named}
    return _exit_status(document, named, {case.name for case in cases if case.named})


def _exit_status(document: Document, named: set[str], named_cases: set[str]) -> int:
    statuses = {result.status for result in document.results}
    if "violated" in statuses:
        return 1
    missed = any(
        row.case in named_cases or not str(row.reason).startswith(OPTIONAL)
        for row in document.results
        if row.status == "skipped" and row.harness in named
    )
    return 3 if missed or "error" in statuses else 0


def _save(document: Document, archive: Archive, out: Path | None) -> str | None:
    if document.agents:
        # The starter file that is shown must run, so only the saved one loses this machine's paths.
        document = Document.model_validate_json(archive.scrub(document.model_dump_json()))
    histories = archive.root / saved.HISTORIES
    try:
        text = markdown.render(run_page.page(document))
        saving.save(document, text, histories, out or saving.recent_run_folder())
    except OSError as error:
        return f"The run could not be saved in {out or places.cache()}: {error.strerror or error}."
    return None
