"""Writes a tiny agent, and checks it at one of the sandbox's levels."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from textwrap import dedent

import pytest
from support import COMMAND, Ran

PARTS = Path(__file__).with_name("sandboxed")
LEVELS = ["namespaces", "landlock", "guarded"]


@cache
def _lack(level):
    trial = ["unshare", "-Urnmpf", "--mount-proc", "true"]
    if not shutil.which("unshare") or subprocess.run(trial, capture_output=True).returncode:
        return "this system gives no namespaces"
    if level == "landlock" and ctypes.CDLL(None).syscall(444, None, 0, 1) < 4:
        return "this system has no Landlock for ports"
    return None


def need(level=None, programs=()):
    missing = [f"{name} is not installed" for name in programs if not shutil.which(name)]
    if lack := (level and _lack(level)) or next(iter(missing), None):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(lack)


def write(folder, files):
    for name, text in {"loop.py": (PARTS / "loop.py").read_text(), **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))
    return folder


def command_line(level, *arguments):
    """With no level, the best that this system gives."""
    need(level)
    poorer = ["unshare", "-Ur", sys.executable, "-S", PARTS / "restricted.py", level]
    stranger = ["unshare", "--map-user=1000", "--map-group=1000"] * (level == "unprivileged")
    # A probe that does not apply leaves only the clean run.
    probe = (
        []
        if any(str(each).startswith("--probe") for each in arguments)
        else ["--probe", "one-trace"]
    )
    words = [*stranger, *poorer * (level in LEVELS[1:]), *COMMAND, "check", *probe, *arguments]
    return [*map(str, words)]


def environment(**more):
    """In which `python` is ours."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return {**os.environ, "PATH": path, **{name: str(value) for name, value in more.items()}}


@dataclass
class Checked(Ran):
    saved: Path

    @property
    def document(self):
        return json.loads((self.saved / "results.json").read_text())

    @property
    def clean(self):
        return self.result("agent", "run")

    @property
    def agent(self):
        return self.document["harnesses"]["agent"]["agent"]

    @property
    def log(self):
        return "".join(path.read_text() for path in sorted(self.saved.rglob("*.log")))

    @property
    def facts(self):
        """What each process of the agent told us."""
        return [json.loads(s[6:]) for s in self.log.splitlines() if s.startswith("FACTS ")]


def check(folder, *arguments, level=None, code=0, **env):
    saved = folder.with_name("saved")
    shutil.rmtree(saved, ignore_errors=True)
    words = command_line(level, "--out", saved, *arguments)
    done = subprocess.run(words, cwd=folder, env=environment(**env), capture_output=True, text=True)
    checked = Checked(done.returncode, done.stdout, done.stderr, saved)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stdout + done.stderr + checked.log
    return checked
