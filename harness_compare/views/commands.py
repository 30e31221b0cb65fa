"""The commands that views suggest, safe to paste whatever a results file holds."""

import shlex

from harness_compare import places
from harness_compare.results.document import Document
from harness_compare.results.merging import unnumbered
from harness_compare.results.rows import UPGRADE, Result


def line(*words: str) -> str:
    return f"{places.program()} {shlex.join(words)}"


def measuring(document: Document, row: Result, *options: str) -> str:
    info = document.info(row.harness)
    only = ["--only", unnumbered(row.harness)]
    if info.agent:
        command = ["check", *(["--probe", row.probe] if row.probe else [])]
    elif row.probe:
        command = ["probe", row.probe, *only, "--no-remedies"]
        if row.probe == UPGRADE:
            command += [f"--paused-on={name}=={at}" for name, at in (info.paused_on or {}).items()]
    else:
        case, _, decision = row.case.partition("/")
        command = [case, *only, *(["--decision", decision] if decision else [])]
    try:
        given = shlex.split(info.arguments)
    except ValueError:
        given = [info.arguments]
    return line(*command, *options, *given)
