"""A run as JUnit XML: a suite for each agent, and a test for each case."""

from xml.etree import ElementTree

from harness_compare.results.document import Document
from harness_compare.results.rows import RACED, Result
from harness_compare.results.wording import race_warning
from harness_compare.views import harness_notes as notes
from harness_compare.views import probes, sweeps
from harness_compare.views.blocks import inert


def render(document: Document) -> str:
    root = ElementTree.Element("testsuites", name="harness-compare")
    for name, rows in notes.by_harness(document.results).items():
        suite = ElementTree.SubElement(root, "testsuite", name=_text(name))
        for row in rows:
            test = ElementTree.SubElement(suite, "testcase", classname=_text(name), name=row.case)
            if outcome := _outcome(document, row):
                message = probes.words(row) if row.probe else f"{row.status}: {row.reason}"
                if RACED in row.facts and row.status == "ok":
                    message = f"{race_warning([row.probe or row.case])} It said {message}"
                element = ElementTree.SubElement(test, outcome, message=_text(message))
                element.text = _text(_details(document, row))
    for element in (root, *root):
        counted = {
            "tests": "testcase",
            "failures": "failure",
            "errors": "error",
            "skipped": "skipped",
        }
        element.attrib |= {key: str(len(list(element.iter(tag)))) for key, tag in counted.items()}
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode")


def _outcome(document: Document, row: Result) -> str | None:
    if document.fails(row):
        return "failure"
    if row.status == "error":
        return "error"
    return None if row.holds or (row.status == "ok" and not row.probe) else "skipped"


def _details(document: Document, row: Result) -> str:
    broken = [point for point in row.sweep if not point.holds]
    lines = [row.account, *(f"Step {p.number}, {p.step}: {p.outcome}" for p in broken)]
    lines += [f"Replay: {sweeps.replay(document, row, point.number)}" for point in broken[:1]]
    remedy = f"It holds with {row.remedy.harness}: {row.remedy.what}." if row.remedy else None
    return "\n".join(filter(None, [*lines, row.advice, remedy]))


def _text(text: str) -> str:
    """XML cannot hold these two either."""
    return inert(text).translate({0xFFFE: None, 0xFFFF: None})
