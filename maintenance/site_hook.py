"""The mkdocs hook. It makes the home page from the README, and a page for each framework."""

import posixpath
import re
from functools import cache
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from harness_compare import ROOT
from harness_compare.catalog.harnesses import package_name
from harness_compare.results import saved
from harness_compare.results.document import Document
from harness_compare.views.report import page as report
from maintenance import framework_page, site_blocks
from maintenance.generated_docs import BLOCK

_FENCE_OR_LINK = re.compile(
    r"^(?P<fence> *`{3,}).*?^(?P=fence)$"
    r"|\[(?P<text>[^][]*)\]\((?!https?:)(?P<path>[^)#\s]+)(?P<anchor>#[^)]*)?\)",
    re.MULTILINE | re.DOTALL,
)


@cache
def _published() -> Document:
    return saved.load(saved.PUBLISHED)


@cache
def _framework_pages() -> dict[str, str]:
    return {name: f"frameworks/{name}.md" for name in _published().overview().harnesses}


def _readmes() -> dict[str, str]:
    """The page that each becomes."""
    own = {f"{package_name(name)}/README.md": page for name, page in _framework_pages().items()}
    return {"README.md": "index.md", **own}


def on_config(config: MkDocsConfig) -> None:
    nav: list[dict[str, Any]] = config.nav or []
    (section,) = (entry["Each framework"] for entry in nav if "Each framework" in entry)
    section[:] = _framework_pages().values()


def on_files(files: Files, config: MkDocsConfig) -> None:
    texts = {page: framework_page.render(_published(), n) for n, page in _framework_pages().items()}
    for page, text in {"index.md": (ROOT / "README.md").read_text("utf-8"), **texts}.items():
        files.append(File.generated(config, page, content=text))


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    text = site_blocks.filled(BLOCK.sub(r"\g<body>", markdown), _published())
    if page.file.src_uri == "probes.md":
        text = site_blocks.with_guides(text, _published().overview())
    return _relinked(text, page.file.src_uri)


def _relinked(text: str, page: str) -> str:
    """Links are written for a checkout. One to a file that is not on the site keeps its words."""
    readmes = _readmes()
    source = next((path for path, made in readmes.items() if made == page), f"docs/{page}")

    def moved(found: re.Match[str]) -> str:
        if found["fence"]:
            return found[0]
        path = posixpath.normpath(posixpath.join(posixpath.dirname(source), found["path"]))
        target = path.removeprefix("docs/") if path.startswith("docs/") else readmes.get(path)
        if target is None:
            return found["text"]
        way = posixpath.relpath(target, posixpath.dirname(page) or ".")
        return f"[{found['text']}]({way}{found['anchor'] or ''})"

    return _FENCE_OR_LINK.sub(moved, text)


def on_post_page(output: str, page: Page, **_: object) -> str:
    """The report takes the place of the page about it, so one link serves both."""
    return report.render(_published()) if page.file.name == "report" else output
