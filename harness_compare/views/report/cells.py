"""What the dialog of a cell shows."""

from typing import Any

from harness_compare.results.document import Document
from harness_compare.results.rows import Result
from harness_compare.views import probes, sweeps
from harness_compare.views.blocks import Verbatim
from harness_compare.views.report import markup, sources
from harness_compare.views.report.store import Store


def told(document: Document, row: Result, store: Store) -> dict[str, Any]:
    has_code = row.status not in ("skipped", "unsupported") and row.harness not in document.agents
    ran = sources.of_cell(document, row) if has_code else sources.Ran({}, {}, whole=True)
    return {
        "verdict": markup.part("evidence", "verdict", row),
        "story": markup.part("evidence", "story", document, row),
        # Joining runs may have renamed the harness that `same_as` names.
        "lender": row.same_as and document.framework(row.harness),
        "files": [
            {"file": file, "ofRemedy": of_remedy, "source": store.put_code(text)}
            for of_remedy, files in ((True, ran.of_remedy), (False, ran.plain))
            for file, text in files.items()
        ],
        "lacksCode": not ran.whole,
        "commands": [probes.reproduce(document, row), *_replays(document, row)],
    }


def _replays(document: Document, row: Result) -> list[str]:
    """Of a sweep that broke, the command for one step."""
    blocks = sweeps.page(document, row)
    return [each.text for each in blocks if isinstance(each, Verbatim) and each.language == "sh"]
