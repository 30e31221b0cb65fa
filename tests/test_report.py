"""The HTML report, in real Chromium."""

import json
import random
from itertools import count

import pytest
from playwright.sync_api import expect
from report_support import (
    CANDIDATES,
    DIFFERENCES,
    LEAST_CONTRAST,
    MARKUP,
    PUBLISHED,
    SIGNS,
    cell,
    checked_agent,
    command,
    hostile,
    of_choose,
    of_explain,
    offered,
    offline_tab,
    saved_as,
    settled,
    tick,
)
from support import ROOT

from harness_compare.cases import themes
from harness_compare.results import choice

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("report")]
RELEASED = ROOT / "tests" / "released" / "schema-1"
VISITS = count()
SWEPT = "langgraph, survives-any-crash"


@pytest.fixture(scope="module")
def tab():
    """One for all tests, since Chromium takes longer to open a window than to load the report."""
    with offline_tab() as page:
        yield page


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    command("report", "--out", file := tmp_path_factory.mktemp("report") / "report.html")
    return file


@pytest.fixture
def open_report(tab, published, tmp_path):
    """No page may raise, or ask for anything but itself."""
    troubles = []
    watchers = {
        "request": lambda request: request.is_navigation_request() or troubles.append(request.url),
        "pageerror": lambda error: troubles.append(error),
    }
    for event, watcher in watchers.items():
        tab.on(event, watcher)

    def opened(*runs, at="", width=1280):
        file = tmp_path / "report.html" if runs else published
        if runs:
            command("report", *runs, "--out", file)
        tab.set_viewport_size({"width": width, "height": 800})
        # A new query makes it load afresh, which a new fragment would not.
        tab.goto(f"{file.as_uri()}?{next(VISITS)}#{at}")
        return settled(tab)

    yield opened
    for event, watcher in watchers.items():
        tab.remove_listener(event, watcher)
    assert troubles == []


def test_it_opens_with_names_and_findings_and_leaves_the_rest_packed(open_report, published):
    page = open_report()
    summary = page.inner_text("#summary")
    assert all(info.title in summary for info in PUBLISHED.overview().harnesses.values())
    assert "frameworks qualified" in page.inner_text("#findings")
    need, matrix = "approval-used-once", page.inner_text("#matrix")
    assert themes.GUIDES[need].why in matrix and PUBLISHED.questions[need] in matrix
    assert page.locator("*").count() < 5000 and published.stat().st_size < 2_000_000


def test_presets_and_ticks_give_what_the_offered_choose_command_gives(open_report):
    page, seeded = open_report(), random.Random(1)
    for name in themes.PRESETS:
        page.click("#clear")
        page.click(f"#presets [value={name}]")
        assert settled(page).evaluate(CANDIDATES) == of_choose("choose", name)
        tick(page, seeded.choice(PUBLISHED.probes))
        assert page.evaluate(CANDIDATES) == of_choose(*offered(page, "#answer"))


def test_random_needs_give_the_candidates_of_choose(open_report):
    seeded = random.Random(2)
    sets = [seeded.sample(PUBLISHED.probes, seeded.choice([1, 2, 3, 5, 12, 30])) for _ in range(20)]
    page = open_report()
    for needs in sets:
        page.evaluate("to => { location.hash = to }", f"needs={','.join(needs)}")
        page.wait_for_function(
            "n => document.querySelectorAll('.ticked').length === n.length"
            " && n.every(each => document.querySelector(`.ticked[data-need=${each}]`))",
            arg=needs,
        )
        found = choice.candidates(PUBLISHED, needs)
        shown = {name: each[:2] for name, each in page.evaluate(CANDIDATES).items()}
        assert shown == {
            c.framework: [c.configuration, "misses_by_one" if c.misses_by_one else c.standing]
            for c in found
        }, needs
        missed = page.locator("#matrix .missed").evaluate_all(SIGNS)
        assert set(missed) == {f"{c.configuration} {need}" for c in found for need in c.unmet}
        assert "✓" not in "".join(missed.values())


@pytest.mark.parametrize("width", [390, 1280])
def test_labels_and_the_answer_stay_in_view_and_nothing_jumps(open_report, width):
    page = open_report(width=width)
    far = cell(page, "strands, falls-back")
    far.evaluate("cell => cell.scrollIntoView({block: 'center', inline: 'center'})")
    page.locator("#grid.scrolls").evaluate_all("all => all[0]?.scrollIntoView()")
    before = far.bounding_box()
    tick(page, "falls-back")
    assert far.bounding_box() == before
    on_top = """each => {
        const {x, y, width, height} = each.getBoundingClientRect();
        return each.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }"""
    answer = "#brief span" if width < 1000 else "#outcome"
    for part in ("th[data-harness=strands]", "[data-need=falls-back] th", answer):
        assert page.locator(part).evaluate(on_top), part
    assert far.evaluate(on_top) and "qualif" in page.inner_text(answer)

    page.select_option("#a", "langgraph")
    page.select_option("#b", "deepagents")
    settled(page).evaluate("document.querySelectorAll('main details').forEach(d => d.open = true)")
    expect(page.locator("details[data-part] > summary:only-child")).to_have_count(0)
    widths = "all => Math.min(...all.map(each => each.offsetWidth))"
    for chart in (".chart div", ".tree .track", ".lane .track"):
        assert page.locator(chart).evaluate_all(widths) > 150, chart
    assert page.evaluate("document.documentElement.scrollWidth") == width
    spans = [span for row in PUBLISHED.only("langgraph").results for span in row.spans or []]
    trees = page.inner_text("#spans")
    assert all(span.name in trees for span in spans)
    assert f"{max(span.duration_ms for span in spans):,.1f} ms" in trees


def test_the_url_keeps_the_needs_the_pair_and_the_cell(open_report):
    page = tick(open_report(), "one-trace")
    page.select_option("#a", "vanilla")
    page.select_option("#b", "langgraph")
    assert "Send(" in settled(page).inner_text("#differences")
    page.select_option("#b", "pydantic-ai+dbos")
    cell(page, SWEPT).click()
    page.click(".answers :text('With hardened')")

    def state():
        parts = ("#answer", "#differences", "dialog")
        texts = [settled(page).inner_text(each) for each in parts if page.is_visible(each)]
        return page.input_value("#b"), page.locator("#matrix :checked").count(), texts

    whole = state()
    page.reload()
    assert state() == whole and "Evidence: LangGraph + hardened" in whole[2][2]
    for _ in range(3):
        page.go_back()
    expect(page.locator("#b")).to_have_value("langgraph")
    assert "Send(" in state()[2][1] and not page.is_visible("dialog")
    for _ in range(3):
        page.go_forward()
    expect(page.locator("dialog")).to_contain_text("Evidence: LangGraph + hardened")
    assert state() == whole


def test_a_garbled_url_keeps_only_what_it_names(open_report):
    page = open_report(at="needs=%E0%A4,__proto__,one-trace&cell=constructor&probe=one-trace&a=<b>")
    assert offered(page, "#answer") == ["choose", "one-trace"]
    assert not page.is_visible("dialog") and page.input_value("#a") == ""


def test_the_matrix_is_one_tab_stop_and_a_dialog_gives_the_focus_back(open_report):
    page, (first, second, *_) = open_report(), PUBLISHED.probes
    page.focus("#clear")
    for key in ("Tab", "ArrowDown", "Space", "ArrowRight", "ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    title = f"Google ADK: {themes.GUIDES[second].title}"
    expect(page.get_by_role("dialog", name=title)).to_be_visible()
    assert f"needs={first}&" in page.url
    settled(page).reload()
    settled(page).keyboard.press("Escape")
    expect(cell(page, f"adk, {second}")).to_be_focused()
    page.wait_for_url(f"**#needs={first}")
    page.keyboard.press("Tab")
    assert page.locator("#matrix :focus").count() == 0
    assert page.locator("#matrix [tabindex='0']").count() == 1


def test_dimmed_and_coloured_cells_are_readable_in_both_themes(open_report):
    page, backgrounds = open_report(at="needs=approval-used-once,detects-cut-reply"), set()
    for _ in range(2):
        for kind in (".dimmed .sign", "td:not(.dimmed) .sign", ".meaning", "#answer h4"):
            assert 4.5 <= page.locator(kind).evaluate_all(LEAST_CONTRAST) <= 21, kind
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        page.click("#theme")
    assert len(backgrounds) == 2


def test_a_cell_shows_its_evidence_and_the_code_and_command_behind_it(open_report, tmp_path):
    document = PUBLISHED.with_remedies("langgraph").model_copy(deep=True)
    document.info("langgraph").probe_code = {"capabilities.py": "RECOVERS = 1\n", "other.py": ""}
    row = document.find("langgraph", "probe/survives-any-crash")
    for place, step in enumerate(row.steps):
        step.decides = place == 1
    page = open_report(saved_as(tmp_path, document), at="cell=langgraph&probe=survives-any-crash")
    told = page.inner_text("dialog")
    assert row.verdict in told and f"{row.repeats.runs} repeats" in told
    assert themes.GUIDES[row.probe].not_proven in told
    assert row.steps[1].detail in page.locator("dialog .decides").inner_text()
    assert page.locator(".sweep .point").count() == len(row.sweep)
    assert page.locator(".sweep .point.bad").count() == sum(p.holds is False for p in row.sweep)
    assert page.locator(".answers button").count() == len(document.harnesses)
    assert offered(page, "dialog")[:4] == ["probe", row.probe, "--only", "langgraph"]
    assert ("--crash-at" in told) == any(not point.holds for point in row.sweep)
    files = page.locator("dialog summary code")
    assert files.all_inner_texts() == ["human_in_the_loop.py", "capabilities.py", "model.py"]
    files.nth(1).click()
    expect(page.locator("dialog")).to_contain_text("RECOVERS = 1")

    page.click(".answers :text('With hardened')")
    assert all(word in settled(page).inner_text("dialog") for word in ("Cost:", "REPLACES"))
    assert "langgraph+hardened" in offered(page, "dialog")


def test_a_pair_differs_as_the_offered_explain_command_says(open_report):
    page, names = open_report(), random.Random(3).sample(list(PUBLISHED.harnesses), 4)
    for a, b in [("langgraph", "claude"), ("maf", "maf+hardened"), names[:2], names[2:]]:
        page.select_option("#a", a)
        page.select_option("#b", b)
        assert settled(page).evaluate(DIFFERENCES) == of_explain(*offered(page, "#differences"))


def test_text_from_a_run_stays_text(open_report, tmp_path):
    run = saved_as(tmp_path, hostile())
    page = open_report(run, at="a=vanilla")
    page.select_option("#b", index=2)
    page.locator("#matrix .need input").last.click()
    settled(page).evaluate("document.querySelectorAll('main details').forEach(d => d.open = true)")
    assert offered(page, "#answer")[-1] == MARKUP
    assert page.evaluate(DIFFERENCES)["texts"] == [f"orchestrator-workers, {MARKUP}"]
    cell(page, "vanilla, one-trace").click()
    for part in ("dialog .steps", "dialog pre", "#answer", "#differences", "#spans", "#summary"):
        expect(page.locator(part).first).to_contain_text(MARKUP)
    assert page.locator("img, a[href^=javascript]").count() == 0
    assert "\u202e" not in page.text_content("body")


def test_runs_on_other_versions_stand_side_by_side(open_report, tmp_path):
    runs = [PUBLISHED.with_remedies("strands").model_copy(deep=True) for _ in range(2)]
    runs[1].info("strands").packages["strands-agents"] = "99"
    for step in runs[1].find("strands", "probe/one-trace").steps:
        step.detail = "from the second run"
    lent = runs[1].find("strands", "probe/one-trace").lent_to("strands+graph")
    runs[1].results.append(lent)
    page = open_report(*(saved_as(tmp_path / str(n), run) for n, run in enumerate(runs)))
    assert page.locator("th[data-harness]").count() == 2
    cell(page, "strands #2, one-trace").click()
    page.get_by_role("button", name="With graph").click()
    assert "from the second run" in settled(page).inner_text("dialog")


def test_a_check_stands_before_its_framework_whose_violations_still_count(open_report, tmp_path):
    framework = next(
        (PUBLISHED.framework(r.harness) for r in PUBLISHED.results if r.status == "violated"), "adk"
    )
    run = saved_as(tmp_path, checked_agent(framework))
    page = open_report(run, at="needs=edited-approval&cell=mine&probe=edited-approval")
    assert page.title() == "A check of mine" and "It paid twice." in page.inner_text("dialog")
    assert offered(page, "dialog")[0] == "check"
    assert page.locator("th[data-harness]").first.get_attribute("data-harness") == "mine"
    chosen = of_choose("choose", "edited-approval", "--from", "published", "--from", run)
    assert page.evaluate(CANDIDATES) == {name: chosen[name] for name in ("mine", framework)}


def test_released_runs_open_with_and_without_probes(open_report):
    page = open_report(RELEASED / "patterns")
    assert page.locator("#matrix").count() == 0 and page.is_visible(".timeline")
    page = open_report(RELEASED / "probes")
    for need in ("detects-cut-reply", "approval-survives-restart"):
        chosen = of_choose(*offered(tick(page, need), "#answer"))
        assert page.evaluate(CANDIDATES) == chosen
    cell(page, "vanilla, detects-cut-reply").click()
    rows = json.loads((RELEASED / "probes" / "results.json").read_text("utf-8"))["results"]
    (remedy,) = (row["remedy"] for row in rows if row["remedy"])
    assert f"With {remedy['what']}" in settled(page).inner_text("dialog")
