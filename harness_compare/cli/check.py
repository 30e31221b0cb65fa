"""The command that crash-tests a user's own agent."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harness_compare.cli import options
from harness_compare.cli.options import Texts, valued
from harness_compare.cli.output import Format

COMMAND_FOLLOWS = "\0"
"""Stands for `--`, which the parser takes away. No argument can hold it."""


def check(
    words: Annotated[
        Texts, Argument(metavar="[FILE | -- COMMAND...]", help="[default: agent.toml]")
    ] = None,
    probes: Annotated[
        Texts, valued("NAME", "Only this probe or theme. Repeatable.", "--probe")
    ] = None,
    calls: Annotated[
        Texts, valued("TOOL", "One with no effect, for the model to call. Repeatable.", "--call")
    ] = None,
    env: Annotated[Texts, valued("NAME=VALUE", "A variable for the agent. Repeatable.")] = None,
    allow: Annotated[Texts, valued("HOST:PORT", "Let it connect there. Repeatable.")] = None,
    chosen: options.OutputFormat = Format.text,
    events: options.Events = False,
    out: options.Out = None,
    junit: options.JUnit = None,
    crash_at: options.CrashAt = None,
    repeat: options.Repeat = 1,
    timeout: options.Timeout = None,
    jobs: options.Jobs = None,
    fork: Annotated[
        bool, Option(help="Fork Python commands after their imports, where that is the same.")
    ] = True,
) -> None:
    """Crash-test your own agent, unchanged. Exits 1 on a no that its file does not accept."""
    from harness_compare import comparison
    from harness_compare.cases import selection
    from harness_compare.check import subject
    from harness_compare.check.run import Check, exit_status
    from harness_compare.cli import conduct
    from harness_compare.cli.progress import Progress
    from harness_compare.cli.stopping import run_stoppable
    from harness_compare.errors import BadInput
    from harness_compare.results.document import Document
    from harness_compare.runner.archive import Archive
    from harness_compare.runner.settings import Settings

    words = list(words or [])
    is_command = COMMAND_FOLLOWS in words
    if is_command and (words.pop(0) != COMMAND_FOLLOWS or not words):
        raise BadInput("Give either a file, or a command after `--`.")
    settings = Settings(timeout=timeout, repeat=repeat, jobs=jobs, fork=fork, crash_at=crash_at)
    cases = selection.of_a_check(probes or [], settings)
    agent = subject.load(words, is_command, calls or [], env or [], allow or [])
    progress = Progress()

    async def measure(scratch: Path) -> tuple[Document, Archive]:
        run = Check(agent, settings, scratch, progress)
        return await run.measure(cases), run.archive

    try:
        outputs = conduct.outputs(chosen, out, junit, events, settings)
        work = comparison.measured(measure, outputs, progress)
        sys.exit(exit_status(run_stoppable(work)))
    finally:
        progress.clear()
