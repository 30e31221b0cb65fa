"""The commands that read saved runs. None of them needs a framework."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harness_compare import places
from harness_compare.cli.options import OutputFormat, Texts, valued
from harness_compare.cli.output import Format, emit, say
from harness_compare.errors import BadInput, canonical, pick, split_names

_RUN = "A folder written by --out, a results.json, 'last' or 'published'."
Runs = Annotated[Texts, valued("RUN", "Use your own run. Repeatable.", "--from")]


def show(
    run: Annotated[str, Argument(help=_RUN)],
    harness: Annotated[
        str | None, Argument(help="Only this one and its remedies, or HARNESS+REMEDY.")
    ] = None,
    case: Annotated[
        str | None, Argument(help="One case or theme, down to its requests and log.")
    ] = None,
    full: Annotated[bool, Option("--full", help="Every trace and answer, however alike.")] = False,
    chosen: OutputFormat = Format.text,
) -> None:
    """Render a saved run, down to one case's requests."""
    from harness_compare.cases import themes
    from harness_compare.results import saved
    from harness_compare.views import run_page

    path = saved.locate(run)
    whole = document = saved.load(path, stories=case is not None or chosen is Format.json)
    if harness is not None:
        name = pick(harness, document.harnesses, "harness in this run")
        document = document.only(name) if case else document.with_remedies(name)
    if case is None:
        return emit(chosen, run_page.page(document, full), lambda: saved.to_json(document))
    from harness_compare.views import case_story

    meant = themes.grouped(document.probes).get(canonical(case), [case])
    document.results = [row for each in meant for row in document.meant_by(each)]
    emit(chosen, case_story.page(document.results, whole, path), lambda: saved.to_json(document))


def choose(
    needs: Annotated[
        Texts, valued("PROBE", "One, a theme or a preset, that must hold. Repeatable.", "--need")
    ] = None,
    runs: Runs = None,
    chosen_one: Annotated[
        str | None, valued("NAME", "Write the decision for it, or for HARNESS+REMEDY.", "--pick")
    ] = None,
    more_needs: Annotated[Texts, Argument(metavar="[PROBE]...", help="More needs.")] = None,
    chosen: OutputFormat = Format.text,
) -> None:
    """Say which frameworks meet your needs, and why. With no --need, list the needs."""
    from harness_compare.cases import themes
    from harness_compare.results import choice, saved
    from harness_compare.views.decision import needs as listing
    from harness_compare.views.decision import record, summary

    document = saved.load_all(runs, stories=False)
    if not (probed := document.probes):
        raise BadInput("That run holds no probe results. Make one with `probe --out DIR`.")
    # A need that this run did not probe is still a need: it is unknown for all.
    known = {
        **(saved.load_all(None, stories=False).questions if runs else {}),
        **document.questions,
    }
    asked = list(map(canonical, split_names([*(needs or []), *(more_needs or [])])))
    wanted = themes.pick_needs(asked, known)
    if not wanted and chosen_one is not None:
        raise BadInput("--pick needs something to decide on: give --need too.")
    if not wanted:
        return emit(chosen, listing.page(known), lambda: json.dumps(listing.data(known), indent=1))
    decision = record.Decision(
        document,
        {need: known[need] for need in wanted},
        choice.candidates(document, wanted),
        None if chosen_one is None else choice.picked(document, wanted, chosen_one),
        unprobed=[each for each in known if each not in probed],
        asked=asked,
        runs=[places.for_results(Path(run)) for run in runs or []],
    )
    emit(chosen, record.page(decision), lambda: json.dumps(summary.data(decision), indent=1))


def explain(
    first: Annotated[
        str, Argument(metavar="A", help="A harness, HARNESS+REMEDY or an agent that you checked.")
    ],
    second: Annotated[str, Argument(metavar="B", help="Likewise.")],
    runs: Runs = None,
    full: Annotated[bool, Option("--full", help="Also diff their code and prompts.")] = False,
    chosen: OutputFormat = Format.text,
) -> None:
    """Show what differs between two configurations, and where their bytes go."""
    from harness_compare.results import merging, saved
    from harness_compare.views import contrast

    loaded = {run: saved.load_all([run], stories=False) for run in runs or ["published"]}
    document = published = merging.side_by_side(loaded)
    own = document.harnesses.keys()
    if runs and {*map(canonical, (first, second))} - own:
        published = saved.load_all(None, stories=False)
    a, b = (
        pick(n, {**published.harnesses, **document.harnesses}, "harness") for n in (first, second)
    )
    if a == b:
        raise BadInput(f"Both are {a}. Name two, or use `diff` for two runs of one.")
    pair = contrast.Pair(*(contrast.side(document if n in own else published, n) for n in (a, b)))
    emit(chosen, contrast.page(pair, full), lambda: json.dumps(contrast.data(pair), indent=1))


def diff(
    old: Annotated[str, Argument(help=_RUN)],
    new: Annotated[str, Argument(help="Likewise.")],
    chosen: OutputFormat = Format.text,
) -> None:
    """Show what changed between two runs. Exits 1 on a regression, 3 on a lost measurement."""
    from dataclasses import asdict

    from harness_compare.results import changes, merging, saved
    from harness_compare.views import changes as view

    before, after = (saved.load_all([run], stories=False) for run in (old, new))
    found, settings = changes.between(before, after), merging.different_settings(before, after)
    summary = {"changes": list(map(asdict, found)), "different_settings": settings}
    emit(chosen, view.page(found, settings), lambda: json.dumps(summary, indent=1))
    sys.exit(changes.exit_status(found))


def report(
    out: Annotated[Path, Option(metavar="FILE", help="The page to write.")],
    runs: Annotated[list[str] | None, Argument(help=f"{_RUN}  [default: published]")] = None,
) -> None:
    """Write one self-contained HTML page that works offline."""
    from harness_compare.results import saved, saving
    from harness_compare.results.merging import beside_their_frameworks, side_by_side
    from harness_compare.views.report import page

    document = side_by_side({run: saved.load_all([run]) for run in runs or ["published"]})
    if document.agents:
        document = beside_their_frameworks(document, saved.load_all(None))
    named = [places.for_results(Path(run)) for run in runs or []]
    saving.write_page("--out", out, page.render(document, named))
    say(f"Wrote {out}")
