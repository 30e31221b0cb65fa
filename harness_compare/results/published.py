"""The results that ship in the package: for each harness a document, and its probes' stories.

The stories, which are the steps and spans, are most of the bytes. Few views show them, so they
have files of their own.
"""

from collections.abc import Iterable
from pathlib import Path

from harness_compare.results.document import Document
from harness_compare.results.merging import merge
from harness_compare.results.rows import Model, Result, Span, Step

FOLDER = Path(__file__).parents[1] / "published"
_STORY = {"steps", "spans"}


class _Story(Model):
    harness: str
    case: str
    steps: list[Step] = []
    spans: list[Span] | None = None


class _Stories(Model):
    results: list[_Story]


def names() -> list[str]:
    return [file.stem for file in FOLDER.glob("*.json")]


def load(stories: bool = True) -> Document:
    """Every harness: the baseline first, then by name."""
    each = [read(name, stories) for name in names()]
    each.sort(key=lambda document: (not document.baseline, list(document.harnesses)))
    return merge(each, shares_rows=True)


def read(name: str, stories: bool = True) -> Document:
    """One harness, with its remedies."""
    main_file, story_file = _paths(name)
    document = Document.model_validate_json(main_file.read_bytes())
    if stories:
        rows = {(row.harness, row.case): row for row in document.results}
        for story in _Stories.model_validate_json(story_file.read_bytes()).results:
            row = rows[story.harness, story.case]
            row.steps, row.spans = story.steps, story.spans
    return document


def files(name: str, document: Document) -> dict[Path, str]:
    """What to write, so that `read` gives this document."""
    main_file, story_file = _paths(name)
    left_out = {"results"} if document.origins else {"results", "origins"}
    frame = document.model_dump_json(exclude=left_out, indent=1).removesuffix("\n}")
    rows = (
        row.model_dump_json(exclude_defaults=True, exclude=_STORY if row.probe else None)
        for row in document.results
    )
    told = [row for row in document.results if row.probe and (row.steps or row.spans is not None)]
    return {
        main_file: f"{frame},\n {_one_a_line(rows)}}}\n",
        story_file: f"{{{_one_a_line(map(_story, told))}}}\n",
    }


def _paths(name: str) -> tuple[Path, Path]:
    return FOLDER / f"{name}.json", FOLDER / "stories" / f"{name}.json"


def _story(row: Result) -> str:
    return row.model_dump_json(exclude_defaults=True, include=set(_Story.model_fields))


def _one_a_line(results: Iterable[str]) -> str:
    """Compact, and yet git's diff shows which results changed."""
    return '"results": [\n' + ",\n".join(results) + "\n]"
