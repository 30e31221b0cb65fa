"""Each harness is published alone, whole, and in today's words."""

import shutil

import pytest
from support import PROBES, SHIPPED

from harness_compare.catalog import harnesses
from harness_compare.results import saved
from harness_compare.results.merging import merge
from harness_compare.runner.case import other_versions
from harness_compare.views.harness_notes import provenance
from maintenance import publish
from maintenance.refresh import Outdated, refreshed

PUBLISHED = saved.load(saved.PUBLISHED)
REPUBLISH = "run `uv run python -m maintenance.publish NAME`"


def test_every_configuration_and_probe_is_published_with_an_answer():
    assert list(PUBLISHED.overview().harnesses) == list(SHIPPED)
    probes = {name for name, case in PROBES.items() if other_versions not in case.needs}
    for name, harness in SHIPPED.items():
        own = publish.read(name)
        assert set(own.harnesses) == {each.name for each in (harness, *harness.remedies)}
        assert set(own.probes) == set(own.questions) == probes, name
        assert set(own.only(name).cases) == set(PUBLISHED.cases), name
        for remedy in own.remedies(name):
            assert {*own.only(remedy).cases, "scorecard"} == set(PUBLISHED.cases), remedy
    assert {result.status for result in PUBLISHED.results} <= {"ok", "unsupported", "violated"}


def substance(document):
    return [
        (
            {name: check.holds for each in info.checks.values() for name, check in each.items()},
            info.declared("gate_kind"),
            info.declared("store"),
            info.remedy and info.remedy.cost,
        )
        for info in document.harnesses.values()
    ] + [(row.facts, row.remedy and row.remedy.name) for row in document.results]


@pytest.mark.parametrize("name", SHIPPED)
def test_a_harness_differs_from_its_published_self_in_wording_at_most(name):
    then = publish.read(name)
    assert substance(refreshed(then, SHIPPED[name])) == substance(then), f"{REPUBLISH} --refresh"


def edited(tmp_path, file, old, new):
    folder = shutil.copytree(SHIPPED["vanilla"].folder, tmp_path / "vanilla_harness")
    text = (folder / file).read_text("utf-8")
    assert old in text
    (folder / file).write_text(text.replace(old, new, 1), "utf-8")
    return harnesses.load(folder)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("model.py", "\ndef ", "\n# REWORDED\ndef "),
        ("model.py", "\n    return ", '\n    """REWORDED\n\n    Twice.\n    """\n    return '),
        ("harness.toml", 'mechanism = "', 'mechanism = "REWORDED '),
        ("harness.toml", 'reason = "', 'reason = "REWORDED '),
        ("harness.toml", '\nwhat = "', '\nwhat = "REWORDED '),
        ("harness.toml", ', what = "', ', what = "REWORDED '),
    ],
)
def test_new_wording_is_taken_with_no_measurement(tmp_path, file, old, new):
    then = publish.read("vanilla")
    now = refreshed(then, edited(tmp_path, file, old, new))
    assert "REWORDED" in now.model_dump_json()
    assert substance(now) == substance(then) and now.measured == then.measured


@pytest.mark.parametrize(
    ("file", "old", "new", "why"),
    [
        ("model.py", "\ndef ", "\nRETRIES = 1\ndef ", "model.py"),
        ("model.py", "\ndef ", "\ndef (", "model.py"),
        ("requirements.txt", "\nopenai==", "\nopenai==1", "openai"),
        ("harness.toml", "[unsupported.resumes-fan-out]", "[unsupported.one-trace]", "unsupported"),
        ("harness.toml", 'kind = "resumable"', 'kind = "inline"', "unsupported"),
        (
            "harness.toml",
            "[remedies.delegated]",
            "[remedies.other]\nwhat = 'x'\nsource = 'https://example.com'\n[remedies.delegated]",
            "remedy",
        ),
        ("hardened.py", "\nREPLACES", "\nLIMIT = 1\nREPLACES", "hardened.py"),
    ],
)
def test_a_real_change_needs_a_measurement(tmp_path, file, old, new, why):
    with pytest.raises(Outdated, match=why):
        refreshed(publish.read("vanilla"), edited(tmp_path, file, old, new))


def test_one_measurement_replaces_only_its_rows_and_the_provenance_tells_both():
    old = publish.read("langgraph")
    run = old.only("langgraph").model_copy(
        deep=True, update={"created": "2099-05-06T00:00:00+00:00", "origins": []}
    )
    run.machine["cores"], run.results = 999, run.of_case("scorecard")
    run.results[0].facts["latency_ms"] = -1
    new = publish.updated("langgraph", old, {"scorecard": run})
    assert [a.case for a, b in zip(old.results, new.results, strict=True) if a != b] == [
        "scorecard"
    ]
    assert [origin.machine["cores"] == 999 for origin in new.measured] == [False, True, False]
    sentence = provenance(merge([new, publish.read("strands")]))
    assert " to 2099-05-06 " in sentence and "999 cores" in sentence and "; " in sentence

    run.harnesses["langgraph"].packages["langgraph"] = "99"
    with pytest.raises(Outdated, match="other packages"):
        publish.updated("langgraph", old, {"scorecard": run})
