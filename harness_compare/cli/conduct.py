"""Runs a comparison at the terminal: progress and questions while it runs, then its result."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness_compare import endpoints, places
from harness_compare.catalog.harnesses import select
from harness_compare.catalog.versions import Versions
from harness_compare.cli.event_lines import EventLines
from harness_compare.cli.options import Comparing, Live
from harness_compare.cli.output import Format, complain, emit
from harness_compare.cli.progress import Progress
from harness_compare.cli.stopping import run_stoppable
from harness_compare.comparison import Outputs, compare
from harness_compare.errors import BadInput
from harness_compare.results import saved
from harness_compare.results.document import Document
from harness_compare.runner.case import Case
from harness_compare.runner.settings import Settings
from harness_compare.scenario import Scenario
from harness_compare.views import run_page


def settings_of(given: Comparing, plan: Scenario, live: Live, **more: Any) -> Settings:
    model = endpoints.live_model(**vars(live), plan=plan)
    versions = Versions.parse(given.requirements, given.latest, given.own)
    return Settings(
        plan, model, versions, given.everything, wire=given.wire, timeout=given.timeout, **more
    )


def outputs(
    chosen: Format, out: Path | None, junit: Path | None, events: bool, settings: Settings
) -> Outputs:
    if events:
        if chosen is not Format.text:
            raise BadInput("--events takes standard output. For the result as well, give --out.")
        lines = EventLines()
        settings.on_event = lines.write
        return Outputs(lines.finish, out, junit)

    def show(document: Document) -> None:
        emit(chosen, run_page.page(document), lambda: saved.to_json(document))
        if chosen is Format.text and sys.stderr.isatty():
            who = next(iter(document.agents), "HARNESS")
            shown = f"{places.program()} show {out or 'last'}"
            complain(f"\nAny case in full: {shown} {who} CASE")
            if not document.agents:
                complain(f"Every trace and answer: {shown} --full")

    return Outputs(show, out, junit)


def run(
    given: Comparing,
    cases: list[Case],
    settings: Settings,
    contract: Sequence[Case] = (),
    junit: Path | None = None,
) -> None:
    """With a `contract` for them to face, remedies run unless the user says otherwise."""
    if given.only and given.everything:
        raise BadInput("Give --only or --all, not both.")
    remedies = bool(contract) if given.remedies is None else given.remedies
    harnesses = select(given.only, given.own, settings.needs_baseline, remedies)
    progress = Progress()
    settings.ask_person, settings.arguments = progress.ask, _for_a_replay(given)
    try:
        wanted = outputs(given.chosen, given.out, junit, given.events, settings)
        work = compare(harnesses, cases, settings, wanted, progress, contract)
        sys.exit(run_stoppable(work))
    finally:
        progress.clear()


def _for_a_replay(given: Comparing) -> list[str]:
    paths = [("--harness", path) for path in given.own or []] + [
        ("--scenario", given.scenario_file)
    ]
    named = [(option, places.for_results(path)) for option, path in paths if path]
    named += [("--with", each) for each in given.requirements or []]
    named += [("--wire", given.wire)] if given.wire else []
    return [word for pair in named for word in pair] + ["--latest"] * given.latest


def without_faults(plan: Scenario, who: str) -> Scenario:
    if plan.faults or plan.delay_seconds:
        complain(f"{who} runs without the scenario's faults and delay: they are for the patterns.")
    return plan.model_copy(update={"faults": [], "delay_seconds": 0})
