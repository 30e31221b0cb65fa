"""Every page is complete, both as Markdown in the repository and on the built site."""

import html
import re
import subprocess
import sys

import pytest
from support import ROOT, SHIPPED

from harness_compare import cases
from harness_compare.cases import themes
from harness_compare.errors import BadInput
from harness_compare.results import saved
from harness_compare.results.rows import Result
from maintenance import doc_blocks, framework_page, generated_docs, site_blocks

PAGES = {page: page.read_text("utf-8") for page in generated_docs.pages()}
READMES = {each.folder / "README.md": name for name, each in SHIPPED.items()}
FENCE = re.compile(r"^(`{3,})\w*\n(.*?)\n\1$", re.MULTILINE | re.DOTALL)
# The report replaces its page.
ON_THE_SITE = {
    **{page.stem.replace("README", "index"): page for page in PAGES if page.stem != "report"},
    **{f"frameworks/{name}": page for page, name in READMES.items()},
}
# Colouring and indexing the code are half of a build, and change none of its words.
PLAIN = """INHERIT: mkdocs.yml
plugins: []
markdown_extensions: { pymdownx.highlight: { use_pygments: false } }
"""


@pytest.fixture(scope="module")
def published():
    return saved.load(saved.PUBLISHED)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", site, "-f", "-"]
    done = subprocess.run(command, cwd=ROOT, input=PLAIN, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return {
        str(page.relative_to(site).with_suffix("")): page.read_text("utf-8")
        for page in site.rglob("*.html")
    }


def words(markup):
    return html.unescape(re.sub(r"<[^>]+>", "", markup))


def listings(page):
    return [words(each).strip() for each in re.findall(r"<pre[^>]*>(.*?)</pre>", page, re.DOTALL)]


def source(path):
    return (ROOT / path).read_text("utf-8").strip()


def test_generated_blocks_are_current():
    stale = [page.name for page, text in generated_docs.wanted().items() if PAGES[page] != text]
    assert stale == [], "run `uv run python -m maintenance.generated_docs`"


def test_every_block_pattern_probe_and_page_has_its_place(published):
    used = {b["name"] for text in PAGES.values() for b in generated_docs.BLOCK.finditer(text)}
    assert doc_blocks.from_results(published).keys() - used == set()
    assert re.findall(r"<!-- site: pattern (\S+)", source("docs/patterns.md")) == [*cases.PATTERNS]
    assert re.findall(r"(?m)^### (.*)", source("docs/probes.md")) == themes.PROBES
    listed = re.findall(r"(?m)^\| \[.*?\]\(docs/(.*?)\)", source("README.md"))
    assert sorted(listed) == sorted(page.name for page in (ROOT / "docs").glob("*.md"))


@pytest.mark.parametrize(
    "text",
    [
        "<!-- generated: matrx -->\n<!-- end -->",
        "<!-- generated: matrix -->\nProse.\n<!-- generated: matrix -->\n<!-- end -->",
        "Prose.\n<!-- end -->",
        "<!-- site: patern handoff -->",
    ],
)
def test_a_wrong_marker_is_refused(text, published):
    with pytest.raises(BadInput):
        site_blocks.filled(generated_docs.filled(text, {"matrix": "a table\n"}), published)


def test_links_lead_somewhere_in_the_repository():
    dead = [
        (page.name, link)
        for page in [*PAGES, *READMES, ROOT / "CHANGELOG.md"]
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", FENCE.sub("", source(page)))
        if not (page.parent / link).exists()
    ]
    assert dead == []


@pytest.mark.parametrize("name", ON_THE_SITE)
@pytest.mark.slow
def test_a_page_reads_both_as_markdown_and_on_the_site(built, name):
    text, shown = source(ON_THE_SITE[name]), built[name]
    assert not re.search(r"^(===|!!!|\?\?\?) ", text, re.MULTILINE)
    prose = html.unescape(re.sub(r"<code[^>]*>.*?</code>", "", shown, flags=re.DOTALL))
    assert not re.search(r'<!-- (generated|end|site)|=== "|\?\?\? |\{ #|\| ?---|```|\]\(', prose)
    # Each line of a table is a row, but for the rule under its header.
    rows = re.findall(r"^\|(?![-:| ]+$)", FENCE.sub("", text), re.MULTILINE)
    gains_tables = "<!-- site: pattern" in FENCE.sub("", text) or name.startswith("frameworks/")
    assert shown.count("<tr>") > len(rows) if gains_tables else shown.count("<tr>") == len(rows)
    assert {code.strip() for _, code in FENCE.findall(text)} <= set(listings(shown))


def test_the_site_shows_the_contract_the_prompts_and_every_harness(built):
    assert source("shared/contract.py") in listings(built["adding-a-harness"])
    modules = [*(pattern.module for pattern in cases.patterns()), "model"]
    files = [each.folder / f"{module}.py" for each in SHIPPED.values() for module in modules]
    files = [file for file in files if file.exists()]
    shown = listings(built["patterns"])
    assert [file for file in ["shared/prompts.py", *files] if source(file) not in shown] == []
    assert built["patterns"].count('class="tabbed-block"') == len(files)


def test_each_probe_has_its_guide_on_the_site(built):
    sections = dict(re.findall(r'(?s)<h3 id="(.*?)">(.*?)(?=<h[23]|</article)', built["probes"]))
    for probe, guide in themes.GUIDES.items():
        assert [part for part in guide if part not in words(sections[probe])] == []


@pytest.mark.parametrize("name", SHIPPED)
def test_a_frameworks_page_has_its_answers_remedies_and_code(built, published, name):
    page = built[f"frameworks/{name}"]
    sections = dict(re.findall(r'(?s)<h2 id="(.*?)">(.*?)(?=<h2|</article)', page))
    said_to_hold = re.findall(r"probes.html#([\w-]+)", sections["what-holds-by-default"])
    rows = published.only(name).results
    assert set(said_to_hold) == {row.probe for row in rows if row.probe and row.holds}
    for remedy in published.remedies(name).values():
        assert remedy.what in words(sections["remedies"])
    assert source(SHIPPED[name].folder / "hardened.py") in listings(sections["code"])


def test_a_frameworks_page_says_what_a_remedy_loses_and_what_is_not_known(published):
    document = published.model_copy()
    answers = {
        ("langgraph", "one-trace"): {"holds": True, "verdict": "fine"},
        ("langgraph+hardened", "one-trace"): {"holds": False, "verdict": "<b>split"},
        ("langgraph", "falls-back"): {"status": "error", "reason": "no fault"},
        ("langgraph+hardened", "falls-back"): {"status": "violated", "reason": "it paid"},
    }
    document.results = [
        Result(harness=harness, case=f"probe/{probe}", **answer)
        for (harness, probe), answer in answers.items()
    ]
    page = framework_page.render(document, "langgraph")
    assert "meets 1 of the 2 needs by default. For 0 more" in page
    assert re.search(r"## What is not known\n\n.*#falls-back.*no fault.*No remedy", page)
    assert re.search(r"\*\*Loses\*\*.*#one-trace.*&lt;b&gt;split", page)
    assert re.search(r"\*\*Fails\*\*.*#falls-back.*it paid", page)


def test_the_report_is_built_with_the_site(built):
    assert 'id="matrix"' in built["report"] and 'href="report.html"' in built["index"]
