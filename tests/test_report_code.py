"""A cell shows the files that its probe runs."""

import pytest
from support import PROBES, SHIPPED

from harness_compare import description
from harness_compare.results.document import Document
from harness_compare.results.rows import Result
from harness_compare.views.report import sources
from shared.entry_points import PARTS

LANGGRAPH = SHIPPED["langgraph"]
INFOS = {each.name: description.declared(each) for each in (LANGGRAPH, *LANGGRAPH.remedies)}


def ran(harness, probe, infos=INFOS, **fields):
    row = Result(harness=harness, case=f"probe/{probe}", **fields)
    return sources.of_cell(Document(harnesses=infos, results=[row]), row)


@pytest.mark.parametrize("probe", PROBES)
def test_each_part_that_a_probe_runs_has_its_file_shown(probe):
    shown = ran("langgraph", probe).plain
    for part in PROBES[probe].parts:
        assert any(f"{way[0].partition('.')[0]}.py" in shown for way in PARTS[part]), part


def test_a_probes_own_file_comes_first_and_then_what_it_imports():
    assert list(ran("langgraph", "nested-approval").plain) == [
        "nested_approval.py",
        "human_in_the_loop.py",
        "model.py",
    ]
    assert "streaming.py" in ran("langgraph", "mixed-approvals", facts={"modes": "both"}).plain
    assert "streaming.py" not in ran("langgraph", "mixed-approvals").plain


def test_a_remedys_code_is_shown_only_where_it_ran():
    assert "hardened.py" in ran("langgraph+hardened", "one-trace").of_remedy
    assert not ran("langgraph+hardened", "one-trace", same_as="langgraph").of_remedy


def test_an_older_run_says_when_it_lacks_a_file():
    older = {"langgraph": INFOS["langgraph"].model_copy(update={"probe_code": {}})}
    assert ran("langgraph", "approval-used-once", older).whole
    assert not ran("langgraph", "nested-approval", older).whole
