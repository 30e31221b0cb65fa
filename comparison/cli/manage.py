"""The commands that list, install and remove harnesses."""

import json
import sys
from typing import Annotated

from typer import Argument, Option

from comparison.cli import options
from comparison.cli.output import Format, complain, emit, say
from comparison.errors import BadInput, Unavailable, Unmeasurable, split_names

Names = Annotated[list[str] | None, Argument(metavar="HARNESS...")]
Every = Annotated[bool, Option("--all", help="Every harness.")]


def list_harnesses(own: options.Own = None, chosen: options.OutputFormat = Format.text) -> None:
    """Show the harnesses, and which are installed."""
    from comparison import places
    from comparison.cli.selection import select
    from comparison.harnesses import environments
    from comparison.views.blocks import Cell, Column, Paragraph, Table, figure

    listed = [
        {
            "name": harness.name,
            "title": harness.manifest.title,
            "version": harness.pinned_version,
            "state": environments.state(harness),
            "download_mb": environments.download_megabytes(harness),
            "python": harness.manifest.python,
            "gate": harness.manifest.gate.kind,
        }
        for harness in select(None, True, own).harnesses
    ]
    columns = [Column("harness"), Column("pinned"), Column("state"), Column("MB", numeric=True)]
    columns += [Column("python"), Column("gate"), Column("framework", optional=True)]
    rows: list[list[Cell | str]] = [
        [
            figure(row[key])
            for key in ("name", "version", "state", "download_mb", "python", "gate", "title")
        ]
        for row in listed
    ]
    hint = f"MB: download size. Install one with `{places.program()} install NAME`."
    emit(
        chosen, [Table(columns, rows), Paragraph(hint, "dim")], lambda: json.dumps(listed, indent=1)
    )


def install(
    names: Names = None,
    everything: Every = False,
    own: options.Own = None,
    again: Annotated[bool, Option("--again", help="Rebuild it, from fresh downloads.")] = False,
) -> None:
    """Build harnesses' environments from their pins."""
    import asyncio

    from comparison import janitor
    from comparison.cli.selection import select
    from comparison.cli.stopping import run_stoppable
    from comparison.harnesses.catalog import Harness
    from comparison.harnesses.installer import Installer

    if not (names or everything or own):
        raise BadInput("Name a harness to install, or give --all.")
    selection = select(names, everything, own)
    harnesses = [h for h in selection.harnesses if everything or h.name in selection.named]

    async def succeeds(installer: Installer, harness: Harness) -> bool:
        try:
            await installer.ensure(harness, again=again)
        except (Unavailable, Unmeasurable) as error:
            complain(f"{harness.name}: {error}")
            return isinstance(error, Unavailable) and harness.name not in selection.named
        say(f"{harness.name} is ready")
        return True

    async def install_all(installer: Installer) -> list[bool]:
        return await asyncio.gather(*(succeeds(installer, harness) for harness in harnesses))

    with janitor.guarded_scratch() as scratch:
        outcomes = run_stoppable(install_all(Installer(scratch, complain)))
    sys.exit(0 if all(outcomes) else 3)


def uninstall(names: Names = None, everything: Every = False) -> None:
    """Remove harnesses' environments from the cache."""
    from comparison.harnesses import catalog, environments, installer

    if not (names or everything):
        raise BadInput("Name a harness to uninstall, or give --all.")
    shipped = catalog.discover()
    known = sorted({*shipped, *environments.cached_names()})
    for name in known if everything else split_names(names or [], known, "harness"):
        message = (
            f"{name} is removed" if installer.uninstall(name) else f"{name} had no environment"
        )
        if name in shipped and environments.is_installed(shipped[name]):
            message += "; the next run builds it again, as it is a default or in the project"
        say(message)
