"""For the report's tests: runs, ways into the page, and what the commands say in its shape."""

import json
import os
import shlex
import shutil
from contextlib import contextmanager

import pytest
from direct import compare
from playwright.sync_api import expect, sync_playwright

from harness_compare.results import saved
from harness_compare.results.document import AgentInfo, Document, HarnessInfo, RemedyInfo
from harness_compare.results.rows import Result
from harness_compare.results.wording import figure
from harness_compare.views import remedies

PUBLISHED = saved.load(saved.PUBLISHED)
MARKUP = """</script></pre>"'><img src=x onerror=alert(1)> $(id)"""

CANDIDATES = """() => Object.fromEntries([...document.querySelectorAll("#groups li")].map(item => [
    item.dataset.framework,
    [
        item.dataset.configuration,
        item.parentElement.dataset.group,
        item.querySelector(".cost")?.textContent ?? null,
        item.parentElement.dataset.group === "misses_by_one"
            ? item.querySelector(".unmet button").dataset.probe : null,
        item.querySelector(".unmet") !== null,
    ],
]))"""

SIGNS = """all => Object.fromEntries(
    all.map(({dataset, textContent}) => [`${dataset.cell} ${dataset.probe}`, textContent]))"""

DIFFERENCES = """() =>
Object.fromEntries([...document.querySelectorAll("[data-differs]")].map(part => {
    const rows = [...part.querySelectorAll("[data-label]")];
    const values = row => [...row.cells].slice(1).map(cell => cell.textContent);
    const figures = !["answers", "code", "texts"].includes(part.dataset.differs);
    return [
        part.dataset.differs,
        figures ? Object.fromEntries(rows.map(row => [row.dataset.label, values(row)]))
            : rows.map(row => row.dataset.label).sort(),
    ];
}))"""

LEAST_CONTRAST = """all => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
    const luminance = (...layers) => {
        for (pen.fillStyle of layers) pen.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(v => v / 255)
            .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const styles = each => each ? [...styles(each.parentElement), getComputedStyle(each)] : [];
    return Math.min(...all.map(styles).map(own => {
        const behind = luminance(...own.map(style => style.backgroundColor));
        const ratio = luminance(own.at(-1).color) / behind;
        return own.every(style => style.opacity === "1") ? Math.max(ratio, 1 / ratio) : 0;
    }));
}"""


@contextmanager
def offline_tab():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=30_000)
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        yield browser.new_page(offline=True, color_scheme="light")


def settled(page):
    page.wait_for_selector("body[aria-busy=false]")
    return page


def cell(page, label):
    return page.locator(f'#matrix [aria-label^="{label}:"]')


def tick(page, need):
    page.locator(f'#matrix .need [data-needs="{need}"]').click()
    return settled(page)


def offered(page, within):
    """The arguments of the command that it offers."""
    return shlex.split(page.inner_text(f"{within} .command code").partition("compare.py")[2])


def command(*arguments):
    ran = compare(*arguments)
    assert ran.code == 0, ran.err
    return ran.out


def of_choose(*arguments):
    chosen = json.loads(command(*arguments, "--format", "json"))
    found = {}
    for group in ("qualifies", "with_remedy", "unknown", "excluded"):
        for framework in chosen[group]:
            name, near = chosen["configurations"][framework], chosen["near_misses"].get(framework)
            remedy = chosen["remedies"].get(name)
            cost = remedy and f"Cost: {remedies.cost(RemedyInfo(**remedy))}"
            has_reason = group in ("unknown", "excluded")
            found[framework] = [name, "misses_by_one" if near else group, cost, near, has_reason]
    return found


def of_explain(*arguments):
    told = json.loads(command(*arguments, "--format", "json"))
    tables = {key: told[key] for key in ("cost", "mechanisms")}
    tables |= {f"requests: {case}": own for case, own in told["requests"].items()}
    found = {key: sorted(told[key]) for key in ("answers", "code")}
    for key, table in tables.items():
        found[key] = {label: list(map(figure, both)) for label, both in table.items()}
    return {key: own for key, own in found.items() if own}


def saved_as(folder, document):
    folder.mkdir(exist_ok=True)
    (folder / saved.RESULTS).write_text(saved.to_json(document), "utf-8")
    return folder


def hostile():
    text = f"{MARKUP}\u202e"
    document = PUBLISHED.with_remedies("vanilla").model_copy(deep=True)
    document.results.append(Result(harness="vanilla", case=f"probe/{MARKUP}", holds=False))
    for name, info in document.harnesses.items():
        info.title, info.code = text, {"orchestrator_workers.py": f"{text} {name}", text: text}
        info.probe_code = dict.fromkeys(info.probe_code, text)
        if info.remedy:
            info.remedy.what, info.remedy.source = text, "javascript:alert(1)"
    for row in document.results:
        row.verdict, row.note, row.source = text, text, "javascript:alert(1)"
        if row.case == "orchestrator-workers":
            row.texts = {MARKUP: f"{text} {row.harness}"}
        for step in row.steps:
            step.detail = step.trial = text
        for point in row.sweep:
            point.step = text
        for span in row.spans or []:
            span.name = text
    return document


def checked_agent(framework):
    row = Result(harness="mine", case="probe/edited-approval", holds=False, verdict="twice")
    row.account = "It paid twice."
    info = HarnessInfo(agent=AgentInfo(framework=framework), arguments="agent.toml")
    return Document(harnesses={"mine": info}, results=[row])
