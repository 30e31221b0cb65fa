"""Choosing an engine, and starting and stopping its services."""

import asyncio
import os
import signal
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from pydantic import ValidationError
from toy_services import HEALTH, SERVER, engine, install, services_of, start

from harness_compare import janitor
from harness_compare.agents import services
from harness_compare.agents.ports import reserved_port
from harness_compare.catalog import engines
from harness_compare.errors import Unmeasurable

USERS = engines.Engine(
    name="toy", running={"ports": {"web": "TOY_PORT", "rpc": "TOY_RPC_PORT"}, "health": HEALTH}
)


@pytest.fixture(autouse=True)
def no_choice(monkeypatch):
    monkeypatch.delenv(engines.CHOICE, raising=False)


def test_the_first_engine_whose_programs_are_all_there_is_chosen(tmp_path):
    real = engine(["toy-a"], ["toy-b"], name="real", folders=[str(tmp_path)])
    listed = [USERS, real, engine(["{python}"], name="stand-in", note="Get it.")]
    assert engines.choose(listed).note == "Get it."
    install(tmp_path, "toy-a")
    assert engines.choose(listed).note == "Get it. Here the real engine lacks toy-b."
    install(tmp_path, "toy-b")
    assert engines.choose(listed).service_names == ["s0", "s1"]


def test_an_engine_that_is_asked_for_by_name_is_never_replaced(monkeypatch):
    listed = [engine(["toy-a"], name="real"), engine(["{python}"], name="stand-in")]
    monkeypatch.setenv(engines.CHOICE, "real")
    with pytest.raises(Unmeasurable, match="the real engine lacks toy-a"):
        engines.choose(listed)
    monkeypatch.setenv(engines.CHOICE, "reel")
    with pytest.raises(Unmeasurable, match="must be real or stand-in"):
        engines.choose(listed)
    assert engines.choose([]) is None


@pytest.mark.parametrize("text", ["", "0", "65536", "host:80", "-1", "٨٠"])
def test_a_users_ports_must_all_be_port_numbers(monkeypatch, text):
    monkeypatch.setenv("TOY_PORT", "8000")
    monkeypatch.setenv("TOY_RPC_PORT", text)
    with pytest.raises(Unmeasurable, match="TOY_RPC_PORT must be a port number"):
        engines.choose([USERS, engine(["{python}"])])


@pytest.mark.parametrize(
    ("command", "health", "problem"),
    [
        (["toy", "{prot.web}"], HEALTH, "unknown placeholder"),
        ([], HEALTH, "names no program"),
        (["toy"], "/healthz", "must start with"),
        (["toy"], [], "names no program"),
        (["toy", "--password={password}"], HEALTH, "every user can read a command line"),
    ],
)
def test_mistakes_in_a_manifest_are_named(command, health, problem):
    with pytest.raises(ValidationError, match=problem):
        engine(command, health=health)


def test_reserved_ports_differ():
    with ExitStack() as held:
        assert len({held.enter_context(reserved_port()) for _ in range(100)}) == 100


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux lets a port be held for another process")
def test_a_reserved_port_is_held():
    with reserved_port() as port, socket.socket() as other, pytest.raises(OSError, match="in use"):
        other.bind(("127.0.0.1", port))


def test_a_restart_keeps_the_ports_and_the_data(tmp_path, monkeypatch):
    monkeypatch.setenv("USERS_SECRET", "x")
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "toy.yaml").write_text("port: {port.web}, other: {kept}")
    seen = []

    async def restart(running):
        (pid,), variables = running.pids, running.variables
        environment = psutil.Process(pid).environ()
        assert janitor.MARK.items() <= environment.items() and "USERS_SECRET" not in environment
        assert os.getsid(pid) == pid
        data = Path(psutil.Process(pid).cwd())
        rendered = (data / "files" / "toy.yaml").read_text()
        assert rendered == f"port: {variables['PORT']}, other: {{kept}}"
        (data / "state").touch()
        await running.start()
        assert running.pids == [pid]
        await running.kill()
        assert running.pids == [] and not psutil.pid_exists(pid)
        await running.start()
        assert running.variables == variables and (data / "state").exists()
        seen.extend(running.pids)

    start(engine(SERVER, files="files"), tmp_path, restart)
    assert seen and not any(map(psutil.pid_exists, seen))


def test_a_service_that_ends_at_once_is_quoted(tmp_path):
    broken = [sys.executable, "-c", "raise SystemExit('no such flag')"]
    with pytest.raises(Unmeasurable, match="s0 ended with exit status 1: no such flag"):
        start(engine(broken), tmp_path)


def test_a_service_that_never_gets_healthy_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(services, "HEALTHY_WITHIN_SECONDS", 0.3)
    with pytest.raises(Unmeasurable, match="s0 was not healthy"):
        start(engine(SERVER, health=f"{HEALTH}missing"), tmp_path)
    assert not [child for child in psutil.Process().children() if "http.server" in child.cmdline()]


def test_a_service_that_dies_during_a_trial_spoils_it(tmp_path):
    async def lose_it(running):
        os.kill(running.pids[0], signal.SIGKILL)
        while running.pids:
            await asyncio.sleep(0.01)

    with pytest.raises(Unmeasurable, match="s0 ended with exit status -9"):
        start(engine(SERVER), tmp_path, lose_it)


def test_trials_take_turns_on_a_users_engine_and_leave_it_running(tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_COMPARE_CACHE", str(tmp_path))
    steps = []

    async def trial():
        guest = services_of(USERS, tmp_path)
        async with guest.reserved():
            await guest.start()
            steps.append("in")
            await asyncio.sleep(0.05)
            await guest.kill()
            steps.append("out")

    async def visit(owner):
        monkeypatch.setenv("TOY_PORT", owner.variables["PORT"])
        monkeypatch.setenv("TOY_RPC_PORT", owner.variables["PORT"])
        await asyncio.gather(trial(), trial(), trial())
        assert steps == ["in", "out"] * 3 and owner.pids
        await owner.kill()
        with pytest.raises(Unmeasurable, match="your toy is not healthy"):
            await trial()

    start(engine(SERVER), tmp_path, visit)
