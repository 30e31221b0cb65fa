"""The HTML report, in real Chromium."""

import json
import os
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright
from support import compare, compare_json

from maintenance.doc_blocks import PAYMENT_NEEDS

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def open_report(browser, tmp_path):
    requests, errors = [], []

    def opened(*runs):
        assert compare("report", *runs, "--out", tmp_path / "report.html").code == 0
        page = browser.new_context(offline=True, color_scheme="light").new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield opened
    assert errors == [] and len(requests) == 1


@pytest.mark.parametrize(
    "needs", [["parallel-fan-out", "survives-worker-failure", "resumes-fan-out"], PAYMENT_NEEDS]
)
def test_the_filter_agrees_with_choose(open_report, needs):
    page = open_report()
    for need in needs:
        page.get_by_label(need, exact=True).check()
    chosen = compare_json("choose", *needs).document
    plain, remedied = (
        ", ".join(chosen["configurations"][name] for name in chosen[group]) or "none"
        for group in ("qualifies", "with_remedy")
    )
    without_costs = re.sub(r" \(.*?\)", "", page.inner_text("#outcome"))
    assert without_costs.startswith(f"Qualify: {plain}. With a remedy: {remedied}.")
    assert page.locator("#matrix thead th.out").count() == len(chosen["excluded"])


def test_a_remedy_has_its_evidence_and_its_code(open_report):
    page = open_report()
    page.locator("#matrix").get_by_label("langgraph, effect-once-after-crash").click()
    assert all(word in page.inner_text("dialog") for word in ("langgraph+", "Cost:", "replay"))
    page.keyboard.press("Escape")
    page.locator("#remedies summary", has_text="langgraph").click()
    page.get_by_label("langgraph+postgres, approval-survives-restart").click()
    assert "SIGKILL" in page.inner_text("dialog")
    page.keyboard.press("Escape")
    page.get_by_label("Right").select_option("langgraph+hardened")
    assert "REPLACES" in page.locator("#code pre").last.inner_text()


def test_a_cell_opens_its_evidence(open_report):
    page = open_report()
    page.locator("#matrix").get_by_label("langgraph, approval-survives-restart").click()
    assert all(word in page.inner_text("dialog") for word in ("SIGKILL", "EFFECT", "langgraph"))
    page.keyboard.press("Escape")
    assert not page.is_visible("dialog")


def test_timelines_charts_spans_and_code_are_there_in_light_and_dark(open_report):
    page = open_report()
    assert page.locator(".timeline").count() == page.locator(".chart > div").count() == 15
    assert page.locator("#spans details").count() == 15
    page.get_by_label("Right").select_option("langgraph")
    left, right = page.locator("#code pre").all_inner_texts()
    assert "asyncio.gather" in left and "Send(" in right
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.click("#theme")
    assert page.evaluate(background) != light


def test_text_from_a_run_stays_text(open_report, tmp_path):
    markup = '</template></pre><img src=x onerror="document.title=1">'
    document = compare_json("show", "published").document
    document["harnesses"]["vanilla"]["code"]["orchestrator_workers.py"] = markup
    for result in document["results"]:
        result.update(verdict=markup, source="javascript:alert(1)")
        for step in result["steps"]:
            step["detail"] = markup
    (tmp_path / "results.json").write_text(json.dumps(document))
    page = open_report(tmp_path)
    page.locator("#matrix").get_by_label("vanilla, one-trace").click()
    assert markup in page.inner_text("dialog") and markup in page.inner_text("#code")
    assert page.locator("img, dialog a").count() == 0


def test_runs_on_other_versions_stand_side_by_side(open_report, tmp_path):
    document = compare_json("show", "published").document
    document["harnesses"]["strands"]["packages"]["strands-agents"] = "99"
    (tmp_path / "results.json").write_text(json.dumps(document))
    page = open_report("published", tmp_path)
    assert page.locator("th[data-harness^=strands]").count() == 2
    assert page.locator("th[data-harness]").count() == 15
