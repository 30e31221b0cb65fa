"""What the dialog of a cell shows."""

from typing import Any

from harness_compare.results.document import Document
from harness_compare.results.rows import Result
from harness_compare.views import probes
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
        "command": probes.reproduce(document, row),
    }
