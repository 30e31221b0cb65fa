"""Finds and reads saved runs: folders with `results.json`, `results.md` and the histories."""

import json
import os
import re
from pathlib import Path

from pydantic import ValidationError

from harness_compare import places
from harness_compare.errors import BadInput, explain
from harness_compare.results import published
from harness_compare.results.document import SCHEMA, Document
from harness_compare.results.merging import merge

RESULTS = "results.json"
SUMMARY = "results.md"
HISTORIES = "histories"
PUBLISHED = published.FOLDER
MAX_BYTES = 200 * 2**20
_RECENT_RUN_NAME = re.compile(r"[0-9]{8}-[0-9]{6}-[0-9]{6}")


def locate(run: str) -> Path:
    """The results file of a folder, a file or `last`. For `published`, its folder."""
    path = Path(run)
    if not os.path.exists(path):  # noqa: PTH110
        if run == "published":
            return PUBLISHED
        if run == "last":
            finished = recent_runs()
            if not finished:
                raise BadInput("There is no last run: nothing has been run without --out yet.")
            return finished[-1] / RESULTS
        raise BadInput(f"{run}: no such run. Give a folder of --out, 'last' or 'published'.")
    return path / RESULTS if path.is_dir() else path


def load(path: Path, stories: bool = True) -> Document:
    """A view that shows no probe's steps or spans need not wait for the published `stories`."""
    if path == PUBLISHED:
        return published.load(stories)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{path}: the file is over {MAX_BYTES // 2**20} MB.")
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path}: cut short, or not JSON ({error}).") from error
    schema = data.get("schema") if isinstance(data, dict) else None
    if not isinstance(schema, int) or schema < 1:
        raise BadInput(f"{path}: not a harness-compare result file.")
    if schema > SCHEMA:
        raise BadInput(
            f"{path}: written by a newer harness-compare (schema {schema}; this one reads "
            f"{SCHEMA}). Upgrade to read it."
        )
    try:
        return Document.model_validate(data)
    except ValidationError as error:
        raise BadInput(f"{path}: not a valid result file: {explain(error)}.") from error


def load_all(runs: list[str] | None, stories: bool = True) -> Document:
    """Several runs as one. With none, the published results."""
    documents = [load(path, stories) for path in (map(locate, runs) if runs else [PUBLISHED])]
    return merge(documents, shares_rows=True) if len(documents) > 1 else documents[0]


def read_beside(results: Path, relative: str | None) -> str | None:
    """A history or log. A results file from elsewhere cannot make us read outside its folder."""
    if not relative or "\0" in relative:
        return None
    path = (results.parent / relative).resolve()
    if not path.is_relative_to(results.parent.resolve() / HISTORIES) or not path.is_file():
        return None
    return path.read_text("utf-8", "replace")


def recent_runs() -> list[Path]:
    folders = (results.parent for results in (places.cache() / "runs").glob(f"*/{RESULTS}"))
    return sorted(f for f in folders if _RECENT_RUN_NAME.fullmatch(f.name) and not f.is_symlink())


def to_json(document: Document) -> str:
    return document.model_dump_json(indent=1) + "\n"
