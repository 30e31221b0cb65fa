"""The published results are what a fresh run gives.

Each configuration faces every pattern again. Of the probes, each plain form and a few hardened
ones face a share, so that every probe meets some harness. Three harnesses get a scorecard.
All face all if their code is not the published code, or with `--every-cell`.
"""

import os
import warnings

import pytest
from support import SHIPPED, compare, installed, require

from harness_compare.cases.harness_files import digest
from harness_compare.catalog import engines, environments, harnesses
from harness_compare.errors import Unavailable
from harness_compare.results import changes, saved
from maintenance import publish
from maintenance.refresh import refreshed

pytestmark = pytest.mark.slow
SHARES_NO_RUN = True
REPUBLISH = "run `uv run python -m maintenance.publish NAME`"
# Which wheels are installed depends on the interpreter and the platform.
BY_PLATFORM = {"packages", "install_mb"}
SHARES = 12
# The baseline, and a framework with each shape of fan-out.
SCORED = ["vanilla", "langgraph", "deepagents"]


def published(harness):
    """In today's words, so that a rewording is no difference."""
    return refreshed(publish.read(harness.base.name), harness.base)


def measured(folder, names, *command):
    compare(*command, "--only", ",".join(names), "--no-remedies", "--out", folder)
    return saved.load_all([str(folder)])


def differences(then, now, name):
    # A cell whose repeats were published as differing has no repeatable answer.
    varying = {r.case for r in then.results if r.repeats and "verdict" in r.repeats.unsteady}
    varying |= {r.case for r in then.results if r.status == "ok" and r.probe and r.holds is None}
    if any(origin.machine["cores"] != os.cpu_count() for origin in then.measured):
        # Some frameworks fan out on Python's default thread pool, which is sized by the cores.
        varying.add("probe/parallel-fan-out")
    old, new = then.info(name), now.info(name)
    if not (same_python := new.python.split(".")[:2] == old.python.split(".")[:2]):
        varying |= {row.case for row in then.results if "Python 3." in (row.note or "")}
    cases = set(now.cases) - varying
    same_platform = (
        new.packages == old.packages
        and same_python
        and all(origin.machine["system"] == now.machine["system"] for origin in then.measured)
    )
    rows = [
        each.model_copy(
            update={"harnesses": {}, "results": [r for r in each.results if r.case in cases]}
        )
        for each in (then, now)
    ]
    return [c for c in changes.between(*rows) if same_platform or c.what not in BY_PLATFORM]


def check(whole, run, folder):
    for name in run.harnesses:
        then, now = whole.only(name), run.only(name)
        if now.info(name).engine != then.info(name).engine:
            assert [r.reason for r in now.results if r.status in ("error", "violated")] == []
            continue
        # A framework's own race can flip a cell once. A fact is wrong if it differs again.
        found = differences(then, now, name)
        if probes := {change.case for change in found if change.case.startswith("probe/")}:
            warnings.warn(f"{name} is run again for {found}", stacklevel=1)
            again = measured(folder / name, {whole.framework(name), name}, "probe", *probes)
            now.results = [row for row in now.results if row.case not in probes]
            now.results += again.only(name).results
        assert differences(then, now, name) == [], REPUBLISH


def _faces_all(name, request):
    changed = digest(SHIPPED[name]) != publish.read(name).info(name).digest
    return changed or request.config.getoption("--every-cell")


def test_the_scorecard_gives_the_published_facts(tmp_path, request):
    names = [name for name in installed() if name in SCORED or _faces_all(name, request)]
    compare("scorecard", "--only", ",".join(names), "--repeat", 1, "--out", tmp_path)
    fresh = saved.load_all([str(tmp_path)])
    assert set(names) <= set(fresh.harnesses)
    for name, info in fresh.harnesses.items():
        then = published(harnesses.find(name, SHIPPED)).only(name)
        if info.engine == then.info(name).engine:
            assert info.checks == then.info(name).checks, REPUBLISH
            assert differences(then, fresh.only(name), name) == [], REPUBLISH


def _runs_away(document, name):
    row = document.find(name, "probe/bounds-runaway")
    return row.status == "ok" and (row.facts.get("stopped_at") or 600) > 100


def _can_run(remedy):
    if os.environ.get("CI"):
        return True
    try:
        engines.choose(remedy.manifest.engines)
    except Unavailable:
        return False
    return environments.is_installed(remedy)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_harness_and_its_remedies_give_the_published_facts(name, tmp_path, request):
    require(name)
    plain, whole = SHIPPED[name], published(SHIPPED[name])
    chosen = [plain, *filter(_can_run, plain.remedies)]
    run = measured(tmp_path / "run", [each.name for each in chosen], "run", "--all-patterns")
    observed = {"python", "packages", "engine", "engine_note", "checks"}
    then, now = (each.info(name).model_dump(exclude=observed) for each in (whole, run))
    assert now == then, REPUBLISH
    assert {*run.cases, "scorecard"} == {row.case for row in whole.results if not row.probe}
    check(whole, run, tmp_path)

    probes = whole.probes
    if not _faces_all(name, request):
        place = list(SHIPPED).index(name)
        probes = probes[place % SHARES :: SHARES]
        forms = (None, "hardened") if place % 3 == 0 else (None,)
        chosen = [each for each in chosen if each.remedy in forms]
    # Each turn resends all before it, so a long runaway costs more than all other probes together.
    if any(_runs_away(whole, each.name) for each in chosen):
        probes = [each for each in probes if each != "bounds-runaway"]
    run = measured(tmp_path / "probe", [each.name for each in chosen], "probe", *probes)
    assert run.probes == probes
    check(whole, run, tmp_path)
