"""Calls the product as a user does."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from comparison.harnesses import catalog, environments

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, str(ROOT / "compare.py")]
SHIPPED = catalog.discover()


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def document(self):
        return json.loads(self.out)

    def result(self, harness, case):
        (row,) = (
            r for r in self.document["results"] if (r["harness"], r["case"]) == (harness, case)
        )
        return row


def compare(*arguments, env=None, cwd=ROOT, stdin=""):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=900,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return Ran(done.returncode, done.stdout, done.stderr)


def compare_json(*arguments, **options):
    return compare(*arguments, "--format", "json", **options)


def require(name):
    """A harness's environment. The test is skipped where it is not installed, except in CI."""
    if not os.environ.get("CI") and not environments.is_installed(SHIPPED[name]):
        pytest.skip(f"{name} is not installed: run `uv run python compare.py install {name}`")
    if environments.pinned(SHIPPED[name]) is None:
        assert compare("install", name).code == 0
    return environments.pinned(SHIPPED[name])
