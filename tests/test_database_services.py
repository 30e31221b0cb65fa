"""What a database server needs of an engine: set-up, clean-up, a password and another user."""

import os
import stat
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from support import SHIPPED, eventually, require, require_engine, survivors
from support import start as start_command
from toy_services import SLEEPER, engine, install, start

from harness_compare.agents import ending, sandbox, services
from harness_compare.agents.activity import family
from harness_compare.catalog import engines
from harness_compare.errors import Unavailable, Unmeasurable

POSTGRES = SHIPPED["langgraph"].with_remedy("postgres").manifest.engines
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")


@pytest.fixture
def folder():
    """A trial's folder. Unlike `tmp_path`, its scratch folder lies where any user can get to it."""
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(tempfile.mkdtemp(dir=scratch))


@pytest.fixture
def postgres():
    return require_engine(POSTGRES)


def sh(script):
    return ["sh", "-c", script]


def test_the_newest_release_is_chosen_with_its_own_helpers(tmp_path, monkeypatch):
    wanted = engine(["toy"], setup=["toy-init"], folders=[f"{tmp_path}/*/bin"], install="get toy")
    (service,) = wanted.services
    old, new, other = (tmp_path / name / "bin" for name in ("9", "18", "other"))
    for each in (old, new, other):
        each.mkdir(parents=True)
    monkeypatch.setenv("PATH", str(other))
    with pytest.raises(Unavailable, match="lacks toy: run `get toy`"):
        engines.choose([wanted])
    install(old, "toy")
    install(new, "toy")
    with pytest.raises(Unavailable, match="lacks toy-init: run `get toy`"):
        engines.choose([wanted])
    for each in (old, new, other):
        install(each, "toy-init")
    assert wanted.locate(service) == str(new / "toy")
    assert wanted.locate(service, "toy-init") == str(new / "toy-init")


def test_set_up_and_clean_up_run_once_around_all_restarts(tmp_path):
    steps = tmp_path / "steps"
    toy = engine(
        sh(f"sleep 0.1; echo start >> {steps}; touch ready; exec sleep 600"),
        setup=sh(f"echo setup >> {steps}"),
        health=["rm", "ready"],
        cleanup=sh(f"echo cleanup >> {steps}"),
    )

    async def restart(running):
        await running.kill()
        await running.start()

    start(toy, tmp_path, restart)
    assert steps.read_text().split() == ["setup", "start", "start", "cleanup"]
    assert list(tmp_path.iterdir()) == [steps]


@pytest.mark.parametrize(("key", "step"), [("setup", "set-up"), ("cleanup", "clean-up")])
def test_a_command_that_fails_is_quoted(tmp_path, key, step):
    toy = engine(SLEEPER, health=["true"], **{key: sh("echo disk full; exit 3")})
    with pytest.raises(Unmeasurable, match=f"{step} of the service s0 .* status 3: disk full"):
        start(toy, tmp_path)


def test_a_set_up_that_hangs_may_tidy_up(tmp_path, monkeypatch):
    monkeypatch.setattr(services, "COMMAND_SECONDS", 1)
    setup = sh(f"trap 'touch {tmp_path}/tidied' TERM; sleep 600 & wait")
    with pytest.raises(Unmeasurable, match="set-up of the service s0 took over 1 s"):
        start(engine(SLEEPER, setup=setup), tmp_path)
    assert (tmp_path / "tidied").exists()


def test_a_health_command_must_succeed(tmp_path, monkeypatch):
    monkeypatch.setattr(services, "HEALTHY_WITHIN_SECONDS", 0.3)
    with pytest.raises(Unmeasurable, match="s0 was not healthy"):
        start(engine(SLEEPER, health=["false"]), tmp_path)


@as_root
def test_an_unprivileged_service_gets_only_its_own_folder(folder):
    user = sandbox.unprivileged_user()

    async def look(running):
        process = psutil.Process(running.pids[0])
        assert set(process.uids()) == {user.uid} and set(process.gids()) == {user.gid}
        data = Path(process.cwd())
        assert (data / "groups").read_text().split() == [str(user.gid)]
        modes = [stat.S_IMODE(each.stat().st_mode) for each in (folder.parent, folder, data)]
        assert modes == [0o710, 0o700, 0o700] and folder.stat().st_uid == 0

    setup = sh("test -r {password_file} && id -G > groups")
    start(engine(SLEEPER, setup=setup, health=["true"], unprivileged=True), folder, look)


@as_root
def test_a_program_that_only_root_can_reach_is_explained(folder):
    install(folder, "toy")
    with pytest.raises(Unmeasurable, match="started as the user nobody: Permission denied"):
        start(engine([str(folder / "toy")], unprivileged=True), folder)


def sql(running, statement, uri=None):
    psql = running.engine.locate(running.engine.services[0], "psql")
    command = [psql, "-XwAtc", statement, uri or running.variables["POSTGRES_URI"]]
    done = subprocess.run(command, capture_output=True, text=True, env={})
    return (done.stdout + done.stderr).strip()


def segments(processes):
    """By the process that made them, since other runs may have their own."""
    rows = map(str.split, Path("/proc/sysvipc/shm").read_text().splitlines()[1:])
    return [row for row in rows if int(row[4]) in {each.pid for each in processes}]


def test_postgres_takes_only_its_trials_password_and_only_on_loopback(postgres, folder):
    passwords = []

    async def look(running):
        uri = running.variables["POSTGRES_URI"]
        passwords.append(password := urlsplit(uri).password)
        assert sql(running, "select 1") == "1"
        assert "authentication failed" in sql(running, "select 1", uri.replace(password, "wrong"))
        server = psutil.Process(running.pids[0])
        assert server.uids().real != 0 and password not in " ".join(server.cmdline())
        assert server.net_connections("unix") == []
        assert [each.laddr.ip for each in server.net_connections("tcp")] == ["127.0.0.1"]

    start(postgres, folder, look)
    start(postgres, folder, look)
    assert len(set(passwords)) == 2


@pytest.mark.skipif(not psutil.LINUX, reason="it reads /proc")
@pytest.mark.parametrize("ends_killed", [False, True])
def test_postgres_restarts_on_its_data_and_leaves_nothing(postgres, folder, ends_killed):
    processes = []

    async def crash(running):
        sql(running, "create table paid (n int)")
        for payments in ("1", "2", "3"):
            sql(running, "insert into paid values (1)")
            processes.extend(family(running.pids))
            await running.kill()
            await running.start()
            assert sql(running, "select count(*) from paid") == payments
        processes.extend(family(running.pids))
        assert len(segments(processes)) == 1
        assert "/dev/shm" not in Path(f"/proc/{running.pids[0]}/maps").read_text()
        if ends_killed:
            await running.kill()

    start(postgres, folder, crash)
    assert not any(map(ending.lives, processes)) and segments(processes) == []
    assert list(folder.parent.rglob("*")) == [folder]


@pytest.mark.skipif(not psutil.LINUX, reason="it reads /proc")
def test_postgres_is_cleaned_up_when_the_command_is_killed(postgres, folder):
    require("langgraph+postgres")
    for each in (folder, folder.parent):
        each.chmod(0o711)
    (scenario := folder / "slow.toml").write_text("delay_seconds = 60")
    arguments = ["orchestrator-workers", "--only", "langgraph+postgres", "--scenario", scenario]

    def listening():
        for process in survivors(folder):
            with suppress(psutil.Error):
                if "--listen_addresses=127.0.0.1" in process.cmdline() and segments([process]):
                    return [process]

    with start_command(*arguments, env={"TMPDIR": str(folder)}) as command:
        server = eventually(listening)
        command.kill()
    eventually(lambda: not list(folder.glob("harness-compare-*")))
    assert segments(server) == []
