"""What every command that runs harnesses does: check, run, save, and give the exit status."""

from collections.abc import Callable, Sequence
from pathlib import Path

from harness_compare import description, janitor, places
from harness_compare.cases.harness_files import check_manifest
from harness_compare.catalog.harnesses import Harness
from harness_compare.errors import Unmeasurable
from harness_compare.results import saved
from harness_compare.results.document import Document
from harness_compare.runner.case import Case
from harness_compare.runner.run import Observer, Run
from harness_compare.runner.settings import Settings
from harness_compare.views import markdown, run_page


async def compare(
    harnesses: list[Harness],
    cases: Sequence[Case],
    settings: Settings,
    out: Path | None,
    observer: Observer,
    show: Callable[[Document], None],
    contract: Sequence[Case] = (),
) -> int:
    for harness in harnesses:
        check_manifest(harness)
    if out:
        saved.check_destination(out)
    with janitor.guarded_scratch() as scratch:
        run = Run(harnesses, cases, settings, scratch, observer, contract)
        await run.measure()
        document = description.document(run, cases)
        # Saved first: a closed pipe must not cost the run.
        problem = _save(document, run.archive.root / saved.HISTORIES, out)
    show(document)
    if problem and out:
        raise Unmeasurable(problem)
    if problem:
        observer.announce(problem)
    if settings.otlp:
        from harness_compare.runner import collector

        await collector.deliver(settings.otlp, run.exports)
    return _exit_status(document, {harness.name for harness in harnesses if harness.named})


def _exit_status(document: Document, named: set[str]) -> int:
    statuses = {result.status for result in document.results}
    if "violated" in statuses:
        return 1
    missed = any(r.status == "skipped" and r.harness in named for r in document.results)
    return 3 if missed or "error" in statuses else 0


def _save(document: Document, histories: Path, out: Path | None) -> str | None:
    try:
        text = markdown.render(run_page.page(document))
        saved.save(document, text, histories, out or saved.recent_run_folder())
    except OSError as error:
        return f"The run could not be saved in {out or places.cache()}: {error.strerror or error}."
    return None
