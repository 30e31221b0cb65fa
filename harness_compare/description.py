"""Makes the result document of a run: its rows, its harnesses, its machine and its settings."""

import json
import platform
import shlex
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import psutil
from packaging.utils import canonicalize_name

from harness_compare import VERSION
from harness_compare.cases.harness_files import (
    declarations,
    digest,
    own_code,
    probe_code,
    remedy_code,
)
from harness_compare.catalog.harnesses import Harness
from harness_compare.catalog.versions import Versions
from harness_compare.results import remedies
from harness_compare.results.document import Document, HarnessInfo, RemedyInfo
from harness_compare.runner.case import Case, Rows
from harness_compare.runner.run import Run
from harness_compare.runner.slots import usable_cores


def document(run: Run, cases: Sequence[Case]) -> Document:
    baselines: list[Rows] = [run.rows[h.name] for h in run.harnesses if h.manifest.baseline]
    infos, results = {}, []
    for harness in run.harnesses:
        info = infos[harness.name] = _describe(harness, run)
        rows, installation = run.rows[harness.name], run.installations.get(harness.name)
        contract = [rows[case.name] for case in run.contract if harness.is_remedy]
        for case in cases:
            row = remedies.under_the_contract(rows[case.name], contract)
            if case.derive:
                more, info.checks = case.derive(harness, installation, rows, baselines)
                facts, unmeasured = row.facts | more.facts, row.unmeasured | more.unmeasured
                row = row.model_copy(update={"facts": facts, "unmeasured": unmeasured})
            results.append(row)
    settings = {
        **run.settings.scenario.model_dump(exclude={"schema_version"}),
        "live_model": run.settings.live.model if run.settings.live else None,
        "otel": run.settings.otel,
        **{key: value for case in cases for key, value in case.settings.items()},
    }
    made = Document(
        **origin(),
        settings=json.loads(run.archive.scrub(json.dumps(settings))),
        questions={c.probe: c.holds_when for c in cases if c.probe and c.holds_when},
        harnesses=infos,
        results=results,
    )
    remedies.link(made)
    return made


def origin() -> dict[str, Any]:
    return {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "tool_version": VERSION,
        "machine": {
            "system": f"{platform.system()} {platform.machine()}",
            "cores": usable_cores(),
            "memory_gb": round(psutil.virtual_memory().total / 2**30),
            "python": platform.python_version(),
        },
    }


def declared(harness: Harness) -> HarnessInfo:
    """What its folder says, with nothing run."""
    info = HarnessInfo(
        **harness.manifest.model_dump(include={"title", "baseline", "tracing", "overrides"}),
        code=remedy_code(harness) if harness.is_remedy else own_code(harness),
        probe_code={} if harness.is_remedy else probe_code(harness),
        digest=digest(harness),
    )
    if harness.is_remedy:
        info.remedy = _remedy(harness, info.code)
    for section, table in declarations(harness).items():
        info = info.model_copy(update={section: table.mechanism, **table.described()})
    return info


def _remedy(harness: Harness, code: dict[str, str]) -> RemedyInfo:
    from harness_compare.cases.scorecard.source import code_lines

    plain, name = harness.plain, str(harness.remedy)
    assert plain
    pins = harness.pinned_versions.items() - plain.pinned_versions.items()
    return RemedyInfo(
        of=plain.name,
        name=name,
        **plain.manifest.remedies[name].model_dump(include={"what", "source", "limits"}),
        lines=code_lines(code),
        packages=sorted(package for package, _ in pins),
        services=[
            each for each in harness.manifest.services if each not in plain.manifest.services
        ],
    )


def _describe(harness: Harness, run: Run) -> HarnessInfo:
    info = declared(harness)
    info.asked_versions = run.settings.versions.applied_to(harness, run.harnesses).labels
    info.arguments = run.archive.scrub(shlex.join(run.settings.arguments))
    if info.remedy:
        info.remedy.bytes = remedies.extra_bytes(
            run.rows[harness.name], run.rows.get(info.remedy.of, {})
        )
    if installation := run.installations.get(harness.name):
        info.packages = installation.environment.packages
        own = map(canonicalize_name, harness.manifest.packages)
        info.versions = {name: info.packages[name] for name in own if name in info.packages}
        spoken = {row.wire for row in run.rows[harness.name].values() if row.wire}
        info.wire = ", ".join(sorted(spoken)) or installation.wire
        info.python = installation.environment.python_version
        if before := installation.before_upgrade:
            asked = run.settings.paused_on.applied_to(harness, run.harnesses)
            info.paused_on = _paused_on(before.packages, info.packages, asked)
        if installation.engine:
            info.engine, info.engine_note = installation.engine.name, installation.engine.note
    return info


def _paused_on(before: dict[str, str], after: dict[str, str], asked: Versions) -> dict[str, str]:
    """Those that the user named come first."""
    named = {name: before[name] for name in sorted(asked.names) if name in before}
    moved = {name: version for name, version in before.items() if after.get(name) != version}
    return named | moved
