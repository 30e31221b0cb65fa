"""What a result document says about each harness and about the machine."""

import platform
from typing import Any

import psutil
from packaging.utils import canonicalize_name

from comparison.evidence.results import HarnessInfo
from comparison.harnesses.catalog import Harness
from comparison.harnesses.engines import Engine
from comparison.harnesses.environments import Environment
from comparison.harnesses.versions import Versions
from comparison.running.slots import usable_cores
from comparison.settings import Settings


def of_harness(
    harness: Harness, environment: Environment | None, engine: Engine | None, versions: Versions
) -> HarnessInfo:
    manifest = harness.manifest
    packages = environment.packages if environment else {}
    own = map(canonicalize_name, manifest.packages)
    return HarnessInfo(
        title=manifest.title,
        baseline=manifest.baseline,
        versions={name: packages[name] for name in own if name in packages},
        packages=packages,
        python=environment.python_version if environment else None,
        asked_versions=versions.labels,
        engine=engine.name if engine and environment else None,
        engine_note=engine.note if engine and environment else None,
        fan_out=manifest.fan_out.mechanism,
        gate=manifest.gate.mechanism,
        gate_kind=manifest.gate.kind,
        resume=manifest.gate.resume,
        store=manifest.gate.store,
        tracing=manifest.tracing,
        overrides=manifest.overrides,
        code={f.name: f.read_text("utf-8-sig", "replace") for f in harness.own_code},
    )


def of_machine() -> dict[str, Any]:
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "cores": usable_cores(),
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
        "python": platform.python_version(),
    }


def of_settings(settings: Settings) -> dict[str, Any]:
    return {
        **settings.scenario.model_dump(exclude={"schema_version"}),
        "live_model": settings.live.model if settings.live else None,
        "otel": settings.otel,
    }
