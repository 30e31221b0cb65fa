"""Prints each piece of work beside its reference, as a Markdown table."""

import argparse
import itertools
import os
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness_compare import ROOT
from harness_compare.catalog import environments, harnesses
from harness_compare.results import changes, saved
from harness_compare.results.document import Document
from harness_compare.runner.slots import usable_cores
from harness_compare.views import markdown
from harness_compare.views.blocks import Column, Table
from maintenance.benchmark import references, server_load
from maintenance.benchmark.server_requests import APIS, SIZES, Api, Size
from maintenance.benchmark.timing import PRODUCT, product, wall_seconds

Row = tuple[str, str, str, str, str]
_SHARES = 7


def in_turns(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """Medians. Taking turns lets a slow spell of the machine hit all sides alike."""
    samples = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def peer(out: Path) -> Iterator[Row]:
    python, five = references.installed("peer", *references.PEER), ",".join(references.PEER_NAMES)
    ours, theirs = in_turns(
        3,
        lambda: product("--only", five, "--out", out).seconds,
        lambda: references.peer_seconds(python),
    )
    work = "The first two patterns on five frameworks"
    yield work, f"{ours:.1f} s", f"{theirs:.1f} s", f"{theirs / ours:.1f}x faster", "3.5x faster"


def everything(out: Path) -> Iterator[Row]:
    ours, imports = in_turns(
        3, lambda: product("--all", "--out", out).seconds, references.plain_import_seconds
    )
    work = "The first two patterns on all harnesses"
    yield work, f"{ours:.1f} s", f"{imports:.1f} s", f"{ours / imports:.2f}x", "at most 0.5x"


def profile(out: Path) -> Iterator[Row]:
    """How much of a comparison is the frameworks' imports, which we cannot avoid."""
    for names in (list(references.PEER_NAMES), list(harnesses.discover())):
        samples = []
        for _ in range(3):
            cost = product("--only", ",".join(names), "--out", out)
            imports = references.least_import_seconds(names)
            samples.append((cost.seconds * usable_cores(), imports, cost.own_cpu_seconds))
        had, *spent = map(statistics.median, zip(*samples, strict=True))
        for what, seconds in zip(("Imports", "Our own process"), spent, strict=True):
            work, share = f"{what}, on {len(names)} harnesses", f"{seconds / had:.0%}"
            yield work, f"{seconds:.1f} s", f"{had:.1f} core-seconds", share, ""


def matrix(out: Path) -> Iterator[Row]:
    # A rare race is a violation, and a named harness on a stand-in engine skips some probes.
    run = partial(product, "probe", "--no-remedies", "--out", out, exits=(0, 1, 3))
    ours, forked = run("--all"), saved.load_all([str(out)])
    names, sample = list(harnesses.discover()), 0.0
    # The reference runs one cell at a time, so a share of the cells tells what all would take.
    # One long runaway would swamp a share. They are left out, which counts against us.
    probes = [probe for probe in forked.probes if probe != "bounds-runaway"]
    for first in range(_SHARES):
        only = ",".join(names[first::_SHARES])
        sample += run(*probes[first::_SHARES], "--only", only, "--no-fork", "--jobs", 1).seconds
        _same_answers(saved.load_all([str(out)]), forked)
    slow = sample * _SHARES
    ratio, target = f"{slow / ours.seconds:.1f}x faster", "10x faster"
    yield "The whole probe matrix", f"{ours.seconds:.0f} s", f"{slow:.0f} s", ratio, target
    yield "Our own peak memory in it", f"{ours.own_peak_mb:.0f} MB", "", "", "under 200 MB"


def _same_answers(fresh: Document, forked: Document) -> None:
    """In the cells that fresh processes ran. A run with an error is not timed."""
    if failed := [row for row in (*fresh.results, *forked.results) if row.status == "error"]:
        sys.exit(f"{failed[0].harness}, {failed[0].case}: {failed[0].reason}")
    cells = {(row.harness, row.case) for row in fresh.results}
    if differing := [c for c in changes.between(fresh, forked) if (c.harness, c.case) in cells]:
        sys.exit(f"Forks gave other answers than fresh processes: {differing}")


def check(out: Path) -> Iterator[Row]:
    # That environment has the example's packages. The example has a fault, so it exits 1.
    environment = environments.pinned(harnesses.discover()["deepagents"])
    assert environment
    path = f"{environment.python.parent}{os.pathsep}{os.environ['PATH']}"
    example = ROOT / "examples" / "langchain-command"
    run = partial(product, "check", example, "--out", out, exits=(1,), PATH=path)
    ours, forked = run(), saved.load_all([str(out)])
    slow, fresh = run("--no-fork", "--jobs", 1).seconds, saved.load_all([str(out)])
    if reasons := [each.fresh_because for each in forked.agents.values() if each.fresh_because]:
        sys.exit(f"The example was not forked: {reasons[0]}.")
    _same_answers(fresh, forked)
    ratio, target = f"{slow / ours.seconds:.1f}x faster", "6x faster, under 60 s"
    yield (
        "A check of the LangChain example",
        f"{ours.seconds:.0f} s",
        f"{slow:.0f} s",
        ratio,
        target,
    )
    yield "Our own peak memory in it", f"{ours.own_peak_mb:.0f} MB", "", "", "under 200 MB"


def commands(out: Path) -> Iterator[Row]:
    floor = [sys.executable, "-c", "import rich.table, typer, pydantic"]
    quick = [
        "--help",
        "list",
        "choose --need one-trace",
        "show published",
        "diff published published",
    ]
    for arguments in quick:
        pair = [*PRODUCT, *arguments.split()], floor
        ours, imports = in_turns(15, *(partial(wall_seconds, command) for command in pair))
        seconds = f"{ours:.2f} s", f"{imports:.2f} s"
        yield arguments.split()[0], *seconds, f"{ours / imports:.1f}x", "at most 1.5x"


def server(out: Path) -> Iterator[Row]:
    python = references.installed("llmock", references.LLMOCK)
    with (
        server_load.llmock(python, logs=False) as quiet,
        server_load.llmock(python, logs=True) as logging,
    ):

        def row(work: str, serve: server_load.Serve, api: Api, size: Size, streamed: bool) -> Row:
            def rate(url: str) -> float:
                return server_load.requests_a_second(url, api.request(url, size, streamed))

            prefix = api.llmock_prefix
            peers = [] if prefix is None else [quiet + prefix, logging + prefix]
            with server_load.in_a_process(serve) as url:
                ours, *theirs = in_turns(3, *(partial(rate, each) for each in (url, *peers)))
            reference, ratio = "llmock lacks it", ""
            if theirs:
                reference = "{:,.0f} a second, {:,.0f} with its log".format(*theirs)
                ratio = "{:.1f}x, {:.1f}x".format(*(ours / each for each in theirs))
            return work, f"{ours:,.0f} a second", reference, ratio, "10x"

        chat, small = APIS["openai-chat"], SIZES["small"]
        yield row("An empty aiohttp handler", server_load.empty_handler, chat, small, False)
        for size, wire, streamed in itertools.product(SIZES, APIS, (False, True)):
            work = f"{wire}, {size}" + ", streamed" * streamed
            yield row(work, server_load.fake, APIS[wire], SIZES[size], streamed)


def scaling(out: Path) -> Iterator[Row]:
    def run(subtasks: int) -> tuple[float, float, float]:
        defaults = "vanilla,langgraph,deepagents"
        cost = product(
            "orchestrator-workers", "--only", defaults, "--subtasks", subtasks, "--out", out
        )
        recorded = sum(file.stat().st_size for file in out.rglob("*.jsonl"))
        return cost.own_cpu_seconds, cost.own_peak_mb, recorded

    (cpu, memory, size), (wide_cpu, wide_memory, wide_size) = run(25), run(256)
    target = f"at most {wide_size / size:.1f}x, as the bytes"
    work = "Our own {} at 256 subtasks, against 25".format
    yield work("CPU"), f"{wide_cpu:.2f} s", f"{cpu:.2f} s", f"{wide_cpu / cpu:.1f}x", target
    megabytes = f"{wide_memory:.0f} MB", f"{memory:.0f} MB"
    yield work("memory"), *megabytes, f"{wide_memory / memory:.1f}x", target


def main() -> None:
    parts = {
        part.__name__: part
        for part in (peer, everything, profile, matrix, check, commands, server, scaling)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    chosen = parser.parse_args().parts or list(parts)
    if unknown := set(chosen) - set(parts):
        parser.error(f"unknown part {min(unknown)}")
    # Some containers set this, and every start would then be timed compiling its source.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    wall_seconds([*PRODUCT, "install", "--all"])
    with tempfile.TemporaryDirectory() as out:
        rows = [row for name in chosen for row in parts[name](Path(out))]
    columns = list(map(Column, ("Work", "Product", "Reference", "Ratio", "Target")))
    print(markdown.render([Table(columns, [list(row) for row in rows])]))


if __name__ == "__main__":
    main()
