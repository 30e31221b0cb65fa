"""What only the site shows, since it is too long to commit: code in tabs, and results in full."""

import re
from textwrap import indent

from harness_compare import cases
from harness_compare.cases import themes
from harness_compare.cases.pattern import Pattern
from harness_compare.catalog.harnesses import package_name
from harness_compare.errors import pick
from harness_compare.results.document import Document
from harness_compare.views import aligned, markdown, probes
from maintenance.doc_blocks import listing

MARKER = re.compile(r"^<!-- site: (?P<kind>\w+) (?P<name>\S+) -->$", re.MULTILINE)
_PROBE_SECTION = re.compile(r"^### (?P<name>\S+)\n(?P<body>.*?)(?=^#{2,3} |\Z)", re.M | re.DOTALL)


def tabs(paths: dict[str, str]) -> str:
    """Files of the repository, by their labels."""
    return "\n".join(
        f'=== "{label}"\n\n{indent(listing(path), "    ")}' for label, path in paths.items()
    )


def filled(text: str, whole: Document) -> str:
    def fill(marker: re.Match[str]) -> str:
        name = marker["name"]
        kind = pick(marker["kind"], ["file", "code", "pattern"], "kind of block")
        if kind == "file":
            return listing(name)
        if kind == "code":
            return _code(whole.overview(), name)
        (pattern,) = cases.patterns([name])
        results = markdown.render(aligned.table(whole.overview(baselines=True), pattern))
        return f"{results}\n{_code(whole.overview(), pattern.module, pattern)}"

    return MARKER.sub(fill, text)


def _code(document: Document, module: str, pattern: Pattern | None = None) -> str:
    paths = {}
    for name, info in document.harnesses.items():
        if f"{module}.py" in info.code:
            warnings = "".join(f" ({each})" for each in (pattern.warnings(info) if pattern else ()))
            paths[name + warnings] = f"{package_name(name)}/{module}.py"
    return tabs(paths)


def with_guides(text: str, document: Document) -> str:
    """Puts each probe's guide and answers around the section that says what it does."""

    def whole_section(section: re.Match[str]) -> str:
        name = pick(section["name"], themes.GUIDES, "probe")
        title, why, not_proven = map(markdown.escape, themes.GUIDES[name])
        parts = [
            f"### {title} {{ #{name} }}",
            f"**Why it matters.** {why}",
            f"**The probe, `{name}`.** {section['body'].strip()}",
            f"**What a yes does not prove.** {not_proven}",
        ]
        if name in document.probes:
            answers = indent(markdown.render([probes.answers(document, name)]), "    ")
            parts.append(f'??? note "Each framework\'s answer"\n\n{answers}')
        return "\n\n".join(parts) + "\n\n"

    return _PROBE_SECTION.sub(whole_section, text)
