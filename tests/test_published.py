"""The published results are what a fresh run gives, and the docs are drawn from them."""

import os

import pytest
from support import SHIPPED, compare, installed, require

from comparison.cases.probes import PROBES
from comparison.decisions import changes
from comparison.evidence import saved
from maintenance import generated_docs

PUBLISHED = saved.load(saved.PUBLISHED)
REPUBLISH = "run `uv run python -m maintenance.publish`"
# Which wheels are installed depends on the interpreter and the platform.
BY_PLATFORM = {"packages", "install_mb"}


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    commands = {"run": [], "probe": [], "scorecard": ["--repeat", 1]}
    folder = tmp_path_factory.mktemp("fresh")
    for command, options in commands.items():
        compare(command, "--only", ",".join(installed()), *options, "--out", folder / command)
    return saved.load_all([str(folder / command) for command in commands])


def only(document, name):
    # A cell that is published as varying has no repeatable answer.
    varying = {
        row.case
        for row in PUBLISHED.results
        if row.harness == name
        and any(
            e.status == "ok" and row.probe and e.holds is None
            for e in filter(None, (row, row.remedy))
        )
    }
    if PUBLISHED.machine["cores"] != os.cpu_count():
        # Some frameworks fan out on Python's default thread pool, which is sized by the cores.
        varying.add("probe/parallel-fan-out")
    results = [r for r in document.results if r.harness == name and r.case not in varying]
    return document.model_copy(update={"harnesses": {}, "results": results})


@pytest.mark.parametrize("name", SHIPPED)
def test_a_fresh_run_gives_the_published_facts(fresh, name):
    require(name)
    then, now = PUBLISHED.harnesses[name], fresh.harnesses[name]
    assert [r.reason for r in only(fresh, name).results if r.status in ("error", "violated")] == []
    observed = {"python", "packages", "engine", "engine_note"}
    assert now.model_dump(exclude=observed) == then.model_dump(exclude=observed), REPUBLISH
    if now.engine != then.engine:
        pytest.skip(f"published from the {then.engine} engine; this machine has {now.engine}")
    same_platform = (now.packages, fresh.machine["system"]) == (
        then.packages,
        PUBLISHED.machine["system"],
    )
    same_platform &= now.python.split(".")[:2] == then.python.split(".")[:2]
    found = changes.between(only(PUBLISHED, name), only(fresh, name))
    assert [c for c in found if same_platform or c.what not in BY_PLATFORM] == [], REPUBLISH


def test_every_harness_and_probe_is_published_with_an_answer():
    assert list(PUBLISHED.harnesses) == list(SHIPPED)
    probes = {
        name: case.holds_when for name, case in PROBES.items() if "other versions" not in case.needs
    }
    assert PUBLISHED.questions == probes
    assert {result.status for result in PUBLISHED.results} == {"ok", "unsupported"}


def test_the_docs_are_drawn_from_the_published_results():
    stale = [p.name for p, text in generated_docs.wanted().items() if p.read_text("utf-8") != text]
    assert stale == [], "run `uv run python -m maintenance.generated_docs`"
