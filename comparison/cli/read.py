"""The commands that read saved runs. None of them needs a framework."""

from typing import Annotated

from typer import Argument

from comparison.cli import options
from comparison.cli.output import Format, emit
from comparison.errors import BadInput, canonical, pick

_RUN = "A folder written by --out, a results.json, 'last' or 'published'."


def show(
    run: Annotated[str, Argument(help=_RUN)],
    harness: Annotated[str | None, Argument(help="Only this harness.")] = None,
    case: Annotated[str | None, Argument(help="One case, down to its requests and log.")] = None,
    chosen: options.OutputFormat = Format.text,
) -> None:
    """Render a saved run, down to one case's requests."""
    from comparison.evidence import saved
    from comparison.views import case_story, run_page
    from comparison.views.blocks import Block
    from shared.llm.conversation import BadRequest

    path = saved.locate(run)
    document = saved.load(path)
    if harness is not None:
        name = pick(harness, document.harnesses, "harness in this run")
        document.harnesses = {name: document.harnesses[name]}
        document.results = [result for result in document.results if result.harness == name]
    if case is None:
        return emit(chosen, run_page.page(document), lambda: saved.to_json(document))
    # "approve" and "human-in-the-loop" are as good as "human-in-the-loop/approve".
    meant = [known for known in document.cases if canonical(case) in known.split("/")]
    meant = meant or [pick(case, document.cases, "case in this run")]
    document.results = [result for result in document.results if result.case in meant]
    try:
        page: list[Block] = []
        for result in document.results:
            records = [
                (saved.load_history(path, evidence.history), saved.read_beside(path, evidence.log))
                for evidence in filter(None, (result, result.remedy))
            ]
            page += case_story.page(document, result, records)
    except (LookupError, TypeError, ValueError, BadRequest) as error:
        raise BadInput(f"{run}: the history of {case} is damaged.") from error
    emit(chosen, page, lambda: saved.to_json(document))
