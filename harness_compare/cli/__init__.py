"""The command line. Commands import the rest only when they need it, to start quickly."""

import sys
from importlib import import_module
from pathlib import Path

import typer

from harness_compare import VERSION
from harness_compare.cases import PATTERNS
from harness_compare.cli.options import flattened
from harness_compare.cli.output import complain, say
from harness_compare.errors import BadInput, Unmeasurable, canonical, pick

_HELP = f"""Run the same agent patterns in many frameworks, or crash-test your own agent.

With no command, or with a pattern ({", ".join(PATTERNS)}), this is `run`. Its main options
are --only, --all, --all-patterns, --otel, --topic, --subtasks, --decision, --format and --out.

Exit status: 0 measured, 1 violated or regressed, 2 bad input, 3 could not be measured.
"""

COMMANDS = {
    "run": "measure.run",
    "probe": "measure.probe",
    "check": "check.check",
    "scorecard": "measure.scorecard",
    "show": "read.show",
    "choose": "read.choose",
    "explain": "read.explain",
    "report": "read.report",
    "diff": "read.diff",
    "list": "manage.list_harnesses",
    "install": "manage.install",
    "uninstall": "manage.uninstall",
    "new": "own.new",
    "serve": "own.serve",
}


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        arguments = sys.argv[1:] if arguments is None else arguments
        if arguments == ["--version"]:
            return say(f"harness-compare {VERSION}")
        arguments = _with_command(arguments)
        if arguments[0] == "check" and "--" in arguments:
            from harness_compare.cli.check import COMMAND_FOLLOWS

            arguments.insert(arguments.index("--") + 1, COMMAND_FOLLOWS)
        _application(arguments[0])(arguments)
    except BadInput as error:
        _leave(2, str(error))
    except Unmeasurable as error:
        _leave(3, str(error))
    except OSError as error:
        _leave(3, f"{error.strerror or error}{f': {error.filename}' if error.filename else '.'}")


def run_harness(run_file: str) -> None:
    """`python -m NAME_harness.run`: the same command, for that harness alone."""
    import tomllib

    folder = Path(run_file).parent
    name = tomllib.loads((folder / "harness.toml").read_text("utf-8-sig"))["name"]
    command, *rest = _with_command(sys.argv[1:] or ["run"], helps_with_run=True)
    main([command, "--harness", str(folder), "--only", name, *rest])


def _application(wanted: str) -> typer.Typer:
    app = typer.Typer(
        help=_HELP,
        callback=lambda: None,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    # Setting up a command's options takes time, so only the help gets them all.
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        module, _, function = COMMANDS[name].partition(".")
        app.command(name)(flattened(getattr(import_module(f"{__name__}.{module}"), function)))
    return app


def _with_command(arguments: list[str], helps_with_run: bool = False) -> list[str]:
    first = arguments[0] if arguments else "-"
    if first in ("-h", "--help") and not helps_with_run:
        return arguments
    if canonical(first) in COMMANDS:
        return [canonical(first), *arguments[1:]]
    if not first.startswith("-") and not helps_with_run:
        pick(first, [*PATTERNS, *COMMANDS], "pattern or command")
    return ["run", *arguments]


def _leave(status: int, message: str) -> None:
    complain(message)
    sys.exit(status)
