"""Writes runs and reports, whole or not at all, and never over a file of the user's."""

import errno
import json
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from harness_compare import places
from harness_compare.errors import BadInput
from harness_compare.results import ownership
from harness_compare.results.document import Document
from harness_compare.results.saved import HISTORIES, RESULTS, SUMMARY, load, recent_runs, to_json

_RECENT_RUNS_KEPT = 20


def check_destination(folder: Path) -> None:
    """Refuse, before anything runs, a folder that cannot take a run or holds someone's files."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        obstacle = _obstacle(folder)
    except OSError as error:
        raise BadInput(f"--out {folder}: {error.strerror}.") from error
    if obstacle:
        raise BadInput(f"--out {obstacle}")


def _obstacle(folder: Path) -> str | None:
    """What of the user's would be lost by saving a run in this folder."""
    earlier = None
    if (folder / RESULTS).is_symlink():
        return f"would replace the link {folder / RESULTS}."
    if (folder / RESULTS).exists():
        try:
            earlier = load(folder / RESULTS)
        except BadInput as error:
            return f"would replace a file that is not ours to: {error}"
    if not _is_our_summary(folder, earlier):
        return f"would replace {folder / SUMMARY}, which is not from a run, or was edited since."
    if (folder / HISTORIES).is_file():
        return f"needs a folder where the file {folder / HISTORIES} is."
    return None


def _is_our_summary(folder: Path, run: Document | None) -> bool:
    def from_0_1_0(text: str) -> bool:
        if not run or run.tool_version != "0.1.0":
            return False
        if any(info.python for info in run.harnesses.values()):
            return text.endswith("declared by the harness; all else is observed.\n")
        return text.startswith(("## ", "Live model")) and all(n in text for n in run.harnesses)

    return ownership.may_replace(folder / SUMMARY, from_0_1_0)


def recent_run_folder() -> Path:
    for old in recent_runs()[: -_RECENT_RUNS_KEPT + 1]:
        # Another command may be removing it too.
        with suppress(OSError, BadInput):
            _remove_run(old)
    return places.cache() / "runs" / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"


def _remove_run(folder: Path) -> None:
    """Whatever the user has added or edited stays, and so do the folders that hold it."""
    if _is_our_summary(folder, load(folder / RESULTS)):
        (folder / SUMMARY).unlink(missing_ok=True)
    for name in _history_folders(folder):
        _remove_histories(folder / HISTORIES / name)
    (folder / RESULTS).unlink()
    _remove_if_empty(folder / HISTORIES, folder)


def _remove_histories(folder: Path) -> None:
    if folder.is_symlink():
        return
    for of_harness in [path for path in folder.glob("*") if not path.is_symlink()]:
        for history in filter(_is_history, list(of_harness.glob("*.jsonl"))):
            history.with_suffix(".log").unlink(missing_ok=True)
            history.unlink()
        if of_harness.is_dir():
            (of_harness / "import.log").unlink(missing_ok=True)
        _remove_if_empty(of_harness)
    _remove_if_empty(folder)


def _is_history(path: Path) -> bool:
    with suppress(OSError, ValueError, TypeError), path.open("rb") as file:
        return {"kind", "n", "t", "trial"} <= set(json.loads(file.readline()))
    return False


def _remove_if_empty(*folders: Path) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def save(document: Document, markdown: str, histories: Path, folder: Path) -> None:
    """`results.json` is swapped in last, so the folder holds the old run or the new, whole."""
    # Again, since a file may have appeared while the run went on.
    if obstacle := _obstacle(folder):
        raise OSError(errno.EEXIST, f"it {obstacle.removesuffix('.')}")
    (folder / HISTORIES).mkdir(parents=True, exist_ok=True)
    replaced = _history_folders(folder)
    added = {path.name for path in histories.glob("*")}
    try:
        for name in added:
            shutil.copytree(histories / name, folder / HISTORIES / name)
        summary = ownership.sealed(markdown)
        write_whole({folder / SUMMARY: summary, folder / RESULTS: to_json(document)})
    finally:
        in_use = _history_folders(folder)
        for name in added - in_use:
            shutil.rmtree(folder / HISTORIES / name, ignore_errors=True)
        for name in replaced - in_use:
            with suppress(OSError):
                _remove_histories(folder / HISTORIES / name)


def check_page(option: str, path: Path) -> None:
    """Refuse a place for a report or a JUnit file where something of the user's would be lost."""
    with _naming(option, path):
        if not ownership.may_replace(path, ownership.is_unsealed_report):
            raise BadInput(
                f"{option} would replace {path}, which is not a report as harness-compare wrote it."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()


def write_page(option: str, path: Path, text: str) -> None:
    check_page(option, path)
    with _naming(option, path):
        write_whole({path: ownership.sealed(text)})


@contextmanager
def _naming(option: str, path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", "not a file name")
        raise BadInput(f"{option} {path}: {cause}.") from error


def write_whole(files: dict[Path, str]) -> None:
    """None is replaced until all are written."""
    drafts = {path: path.with_name(f".{path.name}.{secrets.token_hex(4)}") for path in files}
    try:
        for path, draft in drafts.items():
            draft.write_text(files[path], "utf-8")
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _history_folders(folder: Path) -> set[str]:
    """Those of the run that is in the folder now."""
    if not (folder / RESULTS).exists():
        return set()
    reference = rf'"(?:history|log)": ?"{HISTORIES}/([0-9a-f]{{8}})/'
    return set(re.findall(reference, (folder / RESULTS).read_text("utf-8")))
