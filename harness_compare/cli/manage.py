"""The commands that list, install and remove harnesses."""

import json
import sys
from typing import Annotated

from typer import Argument, Option

from harness_compare.cli import options
from harness_compare.cli.output import Format, complain, emit, say
from harness_compare.errors import BadInput, Unavailable, pick_each

Names = Annotated[list[str] | None, Argument(metavar="HARNESS...")]
Every = Annotated[bool, Option("--all", help="Every harness.")]


def list_harnesses(own: options.Own = None, chosen: options.OutputFormat = Format.text) -> None:
    """Show the harnesses, and which are installed."""
    from harness_compare.cases.harness_files import declarations
    from harness_compare.catalog import environments, harnesses
    from harness_compare.views import listing

    listed = [
        {
            "name": harness.name,
            "title": harness.manifest.title,
            "version": harness.pinned_version,
            "state": environments.state(harness),
            "download_mb": environments.download_megabytes(harness),
            "wire": harness.manifest.wire,
            "other_wires": ", ".join(harness.manifest.other_wires),
            "python": harness.manifest.python,
            "remedies": ", ".join(harness.manifest.remedies),
            **{k: v for each in declarations(harness).values() for k, v in each.listed().items()},
        }
        for harness in harnesses.select(None, own)
    ]
    emit(chosen, listing.page(listed), lambda: json.dumps(listed, indent=1))


def install(
    names: Names = None,
    everything: Every = False,
    own: options.Own = None,
    requirements: options.With = None,
    latest: options.Latest = False,
    again: Annotated[bool, Option("--again", help="Rebuild it, from fresh downloads.")] = False,
) -> None:
    """Build harnesses' environments, from their pins or on other versions."""
    from contextlib import closing

    from harness_compare import janitor
    from harness_compare.catalog.harnesses import select
    from harness_compare.catalog.installer import Installer
    from harness_compare.catalog.versions import Versions
    from harness_compare.cli.stopping import run_stoppable

    versions = Versions.parse(requirements, latest, own)
    wanted = [
        harness
        for harness in select(None if everything else names, own, remedies=everything)
        if not (everything and harness.is_remedy and not harness.has_own_pins)
        if everything or harness.named or (not own and versions.move_framework_of(harness))
    ]
    if not wanted:
        raise BadInput("Name a harness to install, or give --all.")
    with janitor.guarded_scratch() as scratch, closing(Installer(scratch, complain)) as installer:
        built = run_stoppable(installer.ensure_each(wanted, versions, again))
    status = 0
    for harness, outcome in zip(wanted, built, strict=True):
        if isinstance(outcome, Exception):
            complain(f"{harness.name}: {outcome}")
            status = status if isinstance(outcome, Unavailable) and not harness.named else 3
        else:
            labels = ", ".join(versions.applied_to(harness, wanted).labels)
            say(f"{harness.name} is ready" + f", with {labels}" * bool(labels))
    sys.exit(status)


def uninstall(names: Names = None, everything: Every = False) -> None:
    """Remove harnesses' environments from the cache."""
    from harness_compare.catalog import environments, harnesses, installer

    if not (names or everything):
        raise BadInput("Name a harness to uninstall, or give --all.")
    if remedy := next((name for name in names or [] if "+" in name), None):
        raise BadInput(f"{remedy} is a remedy. Uninstalling its harness removes both.")
    shipped = harnesses.discover()
    known = sorted({*shipped, *environments.cached_names()})
    for name in known if everything else pick_each(names or [], known, "harness"):
        message = f"{name} {'is removed' if installer.uninstall(name) else 'had no environment'}"
        if name in shipped and environments.is_installed(shipped[name]):
            message += "; the next run builds it again, as it is a default or in the project"
        say(message)
