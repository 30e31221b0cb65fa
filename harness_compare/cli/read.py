"""The commands that read saved runs. None of them needs a framework."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harness_compare.cases import themes
from harness_compare.cli.options import OutputFormat, Texts, valued
from harness_compare.cli.output import Format, emit, say
from harness_compare.errors import BadInput, canonical, pick

_RUN = "A folder written by --out, a results.json, 'last' or 'published'."


def show(
    run: Annotated[str, Argument(help=_RUN)],
    harness: Annotated[
        str | None, Argument(help="Only this one and its remedies, or HARNESS+REMEDY.")
    ] = None,
    case: Annotated[
        str | None, Argument(help="One case or theme, down to its requests and log.")
    ] = None,
    chosen: OutputFormat = Format.text,
) -> None:
    """Render a saved run, down to one case's requests."""
    from harness_compare.results import saved
    from harness_compare.views import run_page

    path = saved.locate(run)
    whole = document = saved.load(path)
    if harness is not None:
        name = pick(harness, document.harnesses, "harness in this run")
        document = document.only(name) if case else document.with_remedies(name)
    if case is None:
        return emit(chosen, run_page.page(document), lambda: saved.to_json(document))
    from harness_compare.views import case_story

    meant = themes.grouped(document.probes).get(canonical(case), [case])
    document.results = [row for each in meant for row in document.meant_by(each)]
    emit(chosen, case_story.page(document.results, whole, path), lambda: saved.to_json(document))


def choose(
    needs: Annotated[
        Texts, valued("PROBE", "One, a theme or a preset, that must hold. Repeatable.", "--need")
    ] = None,
    runs: Annotated[Texts, valued("RUN", "Use your own run. Repeatable.", "--from")] = None,
    more_needs: Annotated[Texts, Argument(metavar="[PROBE]...", help="More needs.")] = None,
    chosen: OutputFormat = Format.text,
) -> None:
    """Say which frameworks meet your needs, and why. With no --need, list the needs."""
    from harness_compare.results import choice, saved
    from harness_compare.views import choice as view

    document = saved.load_all(runs)
    if not document.probes:
        raise BadInput("That run holds no probe results. Make one with `probe --out DIR`.")
    # A need that this run did not probe is still a need: it is unknown for all.
    known = {**(saved.load_all(None).questions if runs else {}), **document.questions}
    wanted = themes.pick_needs([*(needs or []), *(more_needs or [])], known)
    if not wanted:
        return emit(chosen, view.needs_page(known), lambda: json.dumps({"needs": known}, indent=1))
    questions = {need: known[need] for need in wanted}
    found = choice.candidates(document, wanted)
    page = view.page(document, questions, found, with_links=chosen is Format.markdown)
    emit(chosen, page, lambda: json.dumps(view.summary(document, questions, found), indent=1))


def diff(
    old: Annotated[str, Argument(help=_RUN)],
    new: Annotated[str, Argument(help="Likewise.")],
    chosen: OutputFormat = Format.text,
) -> None:
    """Show what changed between two runs. Exits 1 on a regression, 3 on a lost measurement."""
    from dataclasses import asdict

    from harness_compare.results import changes, merging, saved
    from harness_compare.views import changes as view

    before, after = saved.load_all([old]), saved.load_all([new])
    found, settings = changes.between(before, after), merging.different_settings(before, after)
    summary = {"changes": list(map(asdict, found)), "different_settings": settings}
    emit(chosen, view.page(found, settings), lambda: json.dumps(summary, indent=1))
    sys.exit(changes.exit_status(found))


def report(
    out: Annotated[Path, Option(metavar="FILE", help="The page to write.")],
    runs: Annotated[list[str] | None, Argument(help=f"{_RUN}  [default: published]")] = None,
) -> None:
    """Write one self-contained HTML page that works offline."""
    from harness_compare.results import saved
    from harness_compare.results.merging import beside_their_frameworks, side_by_side
    from harness_compare.views.report import page

    document = side_by_side({run: saved.load_all([run]) for run in runs or ["published"]})
    if document.agents:
        document = beside_their_frameworks(document, saved.load_all(None))
    saved.write_page("--out", out, page.render(document))
    say(f"Wrote {out}")
