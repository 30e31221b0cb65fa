"""Calls the product as a user does."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from harness_compare.cases import selection
from harness_compare.catalog import engines, environments, harnesses
from harness_compare.catalog.environments import Installation
from harness_compare.errors import Unavailable

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, str(ROOT / "compare.py")]
SHIPPED = harnesses.discover()
PROBES = selection.probes()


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
    harness = harnesses.find(name, SHIPPED)
    if not os.environ.get("CI") and not environments.is_installed(harness):
        pytest.skip(f"{name} is not installed: run `uv run python compare.py install {name}`")
    if environments.pinned(harness) is None:
        assert compare("install", name).code == 0
    return environments.pinned(harness)


def require_engine(declared):
    """The one that a run would use. The test is skipped where there is none, except in CI."""
    try:
        return engines.choose(declared)
    except Unavailable as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


def installation(name, engine=None):
    return Installation(SHIPPED[name], require(name), engine)


def installed():
    """The shipped harnesses that this machine's tests run: in CI, all of them."""
    return [n for n, h in SHIPPED.items() if os.environ.get("CI") or environments.is_installed(h)]


def start(*arguments, env=None, **options):
    """A command that is still running."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        env={**os.environ, **(env or {})},
        encoding="utf-8",
        **{**pipes, **options},
    )


def eventually(condition):
    """Wait for something that is bound to happen. The limit only keeps a failure from hanging."""
    for _ in range(6000):
        if outcome := condition():
            return outcome
        time.sleep(0.02)
    raise AssertionError("it never happened")


def survivors(folder):
    """Processes whose home or scratch folder is under this one."""
    found = []
    for process in psutil.process_iter(["environ"]):
        if (process.info["environ"] or {}).get("TMPDIR", "").startswith(str(folder)):
            found.append(process)
    return found


@contextmanager
def http_server(handle):
    """A loopback server. `handle(path, headers, body)` gives a status, headers and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, reply = handle(self.path, self.headers, body)
            self.send_response(status)
            for name, value in {"Content-Length": len(reply), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def saved_text(folder):
    return "\n".join(path.read_text("utf-8") for path in folder.rglob("*") if path.is_file())
