"""The commands that run harnesses."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from comparison.cli import options
from comparison.cli.output import Format
from comparison.errors import BadInput, pick, split_names

PATTERNS = ("orchestrator-workers", "human-in-the-loop")


class Decision(StrEnum):
    approve = "approve"
    reject = "reject"
    ask = "ask"


def run(
    pattern: Annotated[
        str | None, Argument(help=f"{' or '.join(PATTERNS)}.  [default: both]")
    ] = None,
    only: options.Only = None,
    everything: options.All = False,
    own: options.Own = None,
    topic: Annotated[str | None, Option(metavar="TEXT", help="What to research.")] = None,
    subtasks: options.Subtasks = None,
    decision: Annotated[
        Decision | None,
        Option(case_sensitive=False, help="At the gate.  [default: approve, and reject]"),
    ] = None,
    otel: Annotated[bool, Option("--otel", help="Print each framework's span tree.")] = False,
    otlp: Annotated[
        str | None, Option(metavar="URL", help="Also send the spans to this OTLP/HTTP collector.")
    ] = None,
    scenario: options.ScenarioFile = None,
    requirements: options.With = None,
    latest: options.Latest = False,
    base_url: options.BaseUrl = None,
    model: options.Model = None,
    api_key_env: options.ApiKeyEnv = None,
    max_calls: options.MaxCalls = options.MAX_CALLS,
    chosen: options.OutputFormat = Format.text,
    out: options.Out = None,
    timeout: options.Timeout = None,
    jobs: options.Jobs = None,
    fork: options.Fork = True,
) -> None:
    """Run one pattern or both, and print aligned traces."""
    from comparison.cases import human_in_the_loop as gate
    from comparison.cases import orchestrator_workers
    from comparison.cases.case import Case
    from comparison.cli import conduct, inputs
    from comparison.cli.progress import Progress
    from comparison.cli.selection import select
    from comparison.settings import Settings

    patterns = PATTERNS if pattern is None else [pick(pattern, PATTERNS, "pattern")]
    if decision and gate.NAME not in patterns:
        raise BadInput(f"--decision is for {gate.NAME}: {patterns[0]} has no gate.")
    plan = inputs.scenario(scenario, None if topic is None else [topic], subtasks)
    settings = Settings(
        plan,
        inputs.live_model(base_url, model, api_key_env, max_calls, plan),
        otel=otel or bool(otlp),
        otlp=otlp and inputs.http_url("--otlp", otlp),
        timeout=timeout,
        jobs=jobs,
        fork=fork,
    )

    def make_cases(progress: Progress) -> list[Case]:
        gated = {"approve": gate.APPROVE, "reject": gate.REJECT, "ask": gate.asking(progress.ask)}
        decisions = [decision] if decision else ["approve", "reject"]
        cases = [orchestrator_workers.CASE, *(gated[name] for name in decisions)]
        return [case for case in cases if case.name.partition("/")[0] in patterns]

    versions = conduct.versions_of(requirements, latest)
    conduct.conduct(select(only, everything, own), versions, make_cases, settings, chosen, out)


def probe(
    probes: Annotated[list[str] | None, Argument(help="[default: all]")] = None,
    only: options.Only = None,
    everything: options.All = False,
    own: options.Own = None,
    repeat: Annotated[
        int, Option(min=1, max=100, metavar="N", help="Run each cell N times, and print k of n.")
    ] = 1,
    scenario: options.ScenarioFile = None,
    requirements: options.With = None,
    latest: options.Latest = False,
    chosen: options.OutputFormat = Format.text,
    out: options.Out = None,
    timeout: options.Timeout = None,
    jobs: options.Jobs = None,
    fork: options.Fork = True,
) -> None:
    """Measure what each framework does when things go wrong."""
    from comparison.cases.probes import PROBES
    from comparison.cli import conduct, inputs
    from comparison.cli.selection import select
    from comparison.settings import Settings

    versions = conduct.versions_of(requirements, latest)
    names = split_names([name.removeprefix("probe/") for name in probes or []], PROBES, "probe")
    cases = [
        case
        for name, case in PROBES.items()
        if (name in names if names else versions or "other versions" not in case.needs)
    ]
    plan = inputs.without_faults(inputs.scenario(scenario), "Each probe")
    settings = Settings(plan, timeout=timeout, repeat=repeat, jobs=jobs, fork=fork)
    conduct.conduct(select(only, everything, own), versions, lambda _: cases, settings, chosen, out)


def scorecard(
    only: options.Only = None,
    everything: options.All = False,
    own: options.Own = None,
    topics: Annotated[
        list[str] | None, Option("--topic", metavar="TEXT", help="What to research. Repeatable.")
    ] = None,
    subtasks: options.Subtasks = None,
    repeat: Annotated[int, Option(min=1, max=100, metavar="N", help="Runs of each topic.")] = 3,
    price_as: Annotated[
        str | None,
        Option(metavar="MODEL", help="Whose prices to use.  [default: --model, or gpt-4.1-mini]"),
    ] = None,
    scenario: options.ScenarioFile = None,
    requirements: options.With = None,
    latest: options.Latest = False,
    base_url: options.BaseUrl = None,
    model: options.Model = None,
    api_key_env: options.ApiKeyEnv = None,
    max_calls: options.MaxCalls = options.MAX_CALLS,
    chosen: options.OutputFormat = Format.text,
    out: options.Out = None,
    timeout: options.Timeout = None,
) -> None:
    """Measure cost, speed and size, beside the baseline."""
    from comparison.cli import conduct, inputs
    from comparison.cli.selection import select
    from comparison.evidence.results import Document
    from comparison.measuring.comparison_run import ComparisonRun
    from comparison.scorecard import prices, rows
    from comparison.settings import Settings

    if price_as and not prices.is_priced(price_as):
        raise BadInput(
            f"No price is known for {price_as!r}. Give a model that genai-prices lists, such as "
            f"{prices.DEFAULT_MODEL!r} or 'deepseek:deepseek-chat'."
        )
    priced = price_as or model or prices.DEFAULT_MODEL
    plan = inputs.without_faults(inputs.scenario(scenario, topics, subtasks), "The scorecard")
    live = inputs.live_model(base_url, model, api_key_env, max_calls, plan)

    def finish(document: Document, run: ComparisonRun) -> None:
        document.settings.update(repeats=repeat, price_as=priced)
        rows.complete(document, run, priced)

    conduct.conduct(
        select(only, everything, own, with_baseline=True),
        conduct.versions_of(requirements, latest),
        lambda _: rows.cases(repeat),
        Settings(plan, live, timeout=timeout),
        chosen,
        out,
        finish,
    )
