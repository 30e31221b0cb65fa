"""The commands for bringing an agent of your own: `new` and `serve`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from comparison.cli import options
from comparison.cli.output import complain, say
from comparison.errors import BadInput, canonical, pick


def new(
    name: Annotated[str, Argument(help="What to call it, such as my-agent.")],
    origin: Annotated[
        str, Option("--from", metavar="HARNESS", help="The one to copy.")
    ] = "vanilla",
) -> None:
    """Start a harness of your own in the current folder."""
    from comparison import places
    from comparison.harnesses import catalog, scaffold

    known = catalog.discover()
    folder = scaffold.create(canonical(name), known[pick(origin, known, "harness")], Path())
    say(f"Wrote {folder}/. Run it beside the others:")
    say(f"  {places.program()} --harness {folder}")
    say(f"  {places.program()} probe --harness {folder}")


def serve(
    port: Annotated[int, Option(min=0, max=65535, help="On 127.0.0.1. 0 takes a free one.")] = 0,
    scenario: options.ScenarioFile = None,
) -> None:
    """Serve the fake LLM alone, for any client."""
    import asyncio
    import os

    from comparison.cli import inputs
    from comparison.cli.stopping import run_stoppable
    from comparison.running.scripting import scripted
    from shared.llm.server import serving
    from shared.llm.session import Session

    def note_failures(kind: str, /, **data: Any) -> None:
        if kind == "reply" and (problem := data.get("refused") or data.get("error")):
            complain(f"call {data['call']}: {data['status']} {problem}")

    session = Session(note_failures, scripted(inputs.scenario(scenario)), open_to_all=True)

    async def forever() -> None:
        async with serving(port) as server:
            with server.open(session, at_root=True) as url:
                say(f"OpenAI base URL:    {url}/v1\nAnthropic base URL: {url}")
                await asyncio.Future()

    try:
        run_stoppable(forever())
    except OSError as error:
        raise BadInput(f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}.") from error
