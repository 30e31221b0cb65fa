"""Engines and their services, on a toy server and on PostgreSQL."""

import asyncio
import os
import signal
import socket
import stat
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from pydantic import ValidationError
from support import SHIPPED

from harness_compare import janitor
from harness_compare.agents import sandbox, services
from harness_compare.agents.activity import family
from harness_compare.agents.logs import Log
from harness_compare.agents.ports import reserved_port
from harness_compare.catalog import engines
from harness_compare.catalog.environments import Environment, Installation
from harness_compare.catalog.harnesses import Harness
from harness_compare.errors import Unavailable, Unmeasurable

HEALTH = "http://127.0.0.1:{port.web}/"
SERVER = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", "{port.web}"]
USERS = engines.Engine(
    name="toy", running={"ports": {"web": "TOY_PORT", "rpc": "TOY_RPC_PORT"}, "health": HEALTH}
)
POSTGRES = SHIPPED["langgraph"].with_remedy("postgres").manifest.engines
SLEEPER = ["sleep", "600"]
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")


@pytest.fixture(autouse=True)
def no_choice(monkeypatch):
    monkeypatch.delenv(engines.CHOICE, raising=False)


@pytest.fixture
def folder():
    """A trial's folder. Unlike `tmp_path`, its scratch folder lies where any user can get to it."""
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(tempfile.mkdtemp(dir=scratch))


@pytest.fixture
def postgres():
    try:
        return engines.choose(POSTGRES)
    except Unavailable as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


def engine(*commands, name="toy", health=HEALTH, setup=None, cleanup=None, **more):
    listed = [
        {"name": f"s{n}", "command": command, "health": health, "setup": setup, "cleanup": cleanup}
        for n, command in enumerate(commands)
    ]
    return engines.Engine(name=name, services=listed, variables={"PORT": "{port.web}"}, **more)


def services_of(chosen, folder, log=None):
    harness = Harness(folder, SHIPPED["vanilla"].manifest)
    installation = Installation(harness, Environment(Path(sys.prefix), "", {}), chosen)
    return services.Services(installation, folder, log or Log())


def start(chosen, folder, then=None):
    async def trial():
        running = services_of(chosen, folder)
        async with running.reserved():
            await running.start()
            if then:
                await then(running)

    asyncio.run(trial())


def install(folder, *names):
    for name in names:
        (folder / name).touch(0o755)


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

    def segments():
        """By the process that made them, since other runs may have their own."""
        rows = map(str.split, Path("/proc/sysvipc/shm").read_text().splitlines()[1:])
        return [row for row in rows if int(row[4]) in {each.pid for each in processes}]

    async def crash(running):
        sql(running, "create table paid (n int)")
        for payments in ("1", "2", "3"):
            sql(running, "insert into paid values (1)")
            processes.extend(family(running.pids))
            await running.kill()
            await running.start()
            assert sql(running, "select count(*) from paid") == payments
        processes.extend(family(running.pids))
        assert len(segments()) == 1
        assert "/dev/shm" not in Path(f"/proc/{running.pids[0]}/maps").read_text()
        if ends_killed:
            await running.kill()

    start(postgres, folder, crash)
    assert not any(map(services._lives, processes)) and segments() == []
    assert list(folder.parent.rglob("*")) == [folder]
