"""What an environment's metadata says of a framework, leaving out what only we need."""

from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from comparison.harnesses import environments, versions
from comparison.harnesses.catalog import Harness

_OUR_TRACING = ("opentelemetry-sdk", "opentelemetry-exporter-otlp-proto-http")


def needed(
    harness: Harness, environment: environments.Environment
) -> dict[str, metadata.Distribution]:
    """The distributions that the harness's requirements pull in. Tracing counts if they do."""
    sites = list(map(str, environments.site_packages(environment.folder)))
    installed = {canonicalize_name(d.name): d for d in metadata.distributions(path=sites)}
    ours = {
        canonicalize_name(Requirement(r).name)
        for r in (*_OUR_TRACING, *harness.manifest.tracing_packages)
    }
    roots = versions.inputs(harness) or list(map(Requirement, installed))
    python = {
        "python_full_version": environment.python_version,
        "python_version": ".".join(environment.python_version.split(".")[:2]),
    }
    waiting = [root for root in roots if canonicalize_name(root.name) not in ours]
    seen: set[tuple[str, str]] = set()
    while waiting:
        requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        for extra in ("", *requirement.extras):
            if name in installed and (name, extra) not in seen:
                seen.add((name, extra))
                waiting += [
                    each
                    for each in map(Requirement, installed[name].requires or [])
                    if not each.marker or each.marker.evaluate({**python, "extra": extra})
                ]
    return {name: installed[canonicalize_name(name)] for name, _ in seen}


def megabytes(distributions: list[metadata.Distribution]) -> float:
    return round(sum(file.size or 0 for d in distributions for file in d.files or []) / 1e6, 1)


def licence(distribution: metadata.Distribution) -> str | None:
    fields = distribution.metadata
    classified = [c for c in fields.get_all("Classifier") or [] if c.startswith("License ::")]
    stated = [
        *(fields.get_all("License-Expression") or []),
        *(classifier.rpartition(":: ")[2] for classifier in classified),
        *(fields.get_all("License") or []),
    ]
    return next((text.strip().split("\n")[0][:40] for text in stated if text.strip()), None)
