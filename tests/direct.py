"""As `support.compare`, but in this process, which spares a start. For what runs no agent."""

import io
import os
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest
from support import ROOT, Ran

from harness_compare import cli


def compare(*arguments, env=None, cwd=ROOT):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        patch.dict(os.environ, {"COLUMNS": "100", **(env or {})}),
        chdir(cwd),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as left,
    ):
        cli.main(list(map(str, arguments)))
    return Ran(left.value.code, *(each.buffer.getvalue().decode() for each in (out, err)))


def compare_json(*arguments, **options):
    return compare(*arguments, "--format", "json", **options)
