"""Dapr Agents on each of its engines. Those of the real one need its programs."""

import asyncio
import os
import shutil
import subprocess
import time
from ipaddress import ip_address
from pathlib import Path

import psutil
import pytest
from support import COMMAND, ROOT, SHIPPED, compare_json, require

from harness_compare.agents import sandbox
from harness_compare.agents.logs import Log
from harness_compare.agents.services import Services
from harness_compare.catalog import harnesses
from harness_compare.catalog.engines import CHOICE
from harness_compare.catalog.environments import Installation

HARNESS = SHIPPED["dapr"]
USERS, REAL, EMBEDDED = HARNESS.manifest.engines
PLAIN = ["--only", "dapr", "--no-remedies"]
KILLING = [
    "approval-survives-restart",
    "approval-used-once",
    "effect-once-after-crash",
    "resumes-fan-out",
]

real = pytest.mark.skipif(
    not all(map(REAL.locate, REAL.services)),
    reason="no daprd, placement and scheduler: run `dapr init --slim --runtime-version 1.18.3`",
)
each_engine = pytest.mark.parametrize("engine", ["embedded", pytest.param("daprd", marks=real)])


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """The folder in which services work. After each test, none may be left there."""
    require("dapr")
    for variable in (CHOICE, *USERS.running.ports.values()):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    yield tmp_path
    wait_until(lambda: not services_in(tmp_path))


def services_in(folder):
    return [
        process
        for process in psutil.process_iter(["cwd"])
        if Path(cwd := process.info["cwd"] or "").is_relative_to(folder) and "/services" in cwd
    ]


def wait_until(condition):
    give_up = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.1)


def run(scratch, *arguments, **env):
    if arguments[:1] == ("probe",):
        arguments = (*arguments, "--no-remedies")
    return compare_json(*arguments, "--only", "dapr", "--out", scratch / "out", env=env)


def with_services(engine, folder, use, harness=HARNESS):
    async def main():
        services = Services(Installation(harness, require("dapr"), engine), folder, Log())
        async with services.reserved():
            await services.start()
            return await asyncio.to_thread(use, services)

    return asyncio.run(main())


@each_engine
def test_both_patterns(scratch, engine):
    ran = run(scratch, "--otel", **{CHOICE: engine})
    assert ran.code == 0, ran.out
    assert [row["facts"]["engine"] for row in ran.document["results"]] == [engine] * 3
    fan_out = ran.result("dapr", "orchestrator-workers")
    assert fan_out["facts"]["peak_concurrency"] == fan_out["facts"]["findings_in_synthesis"] == 3
    assert "execute_tool researcher" in {span["name"] for span in fan_out["spans"]}
    assert ran.result("dapr", "human-in-the-loop/approve")["facts"]["effects"] == 1
    assert ran.result("dapr", "human-in-the-loop/reject")["facts"]["effects"] == 0


def test_the_remedies_keep_the_contract_on_the_stand_in(scratch):
    ran = run(scratch, "--remedies", **{CHOICE: "embedded"})
    assert ran.code == 0, ran.out
    assert ran.result("dapr+hardened", "human-in-the-loop/approve")["facts"]["effects"] == 1


@each_engine
def test_child_workflows_repeated_pauses_and_termination(scratch, engine):
    probes = ["nested-approval", "mixed-approvals", "stops-on-cancel"]
    ran = run(scratch, "probe", *probes, **{CHOICE: engine})
    assert [row["holds"] for row in ran.document["results"]] == [True] * 3, ran.out


def test_a_fresh_machine_gets_the_stand_in_and_no_durability_result(scratch):
    # The cache stays where it is, though the home folder moves.
    cache = str(require("dapr").folder.parents[1])
    fresh = {"HOME": str(scratch), "PATH": str(scratch), "HARNESS_COMPARE_CACHE": cache}
    ran = run(scratch, "probe", *KILLING, "gives-up-in-time", **fresh)
    for row in ran.document["results"]:
        assert (row["status"], row["holds"]) == ("skipped", None)
        assert "embedded engine" in row["reason"]
    assert "dapr init --slim" in ran.document["harnesses"]["dapr"]["engine_note"]


@pytest.mark.parametrize("found_in", ["PATH", "HOME"])
def test_an_engine_that_is_found_and_fails_is_an_error(scratch, found_in):
    folder = scratch / ".dapr" / "bin"
    folder.mkdir(parents=True)
    for name in REAL.service_names:
        (folder / name).write_text("#!/bin/sh\necho out of order\nexit 7\n")
        (folder / name).chmod(0o755)
    cache = str(require("dapr").folder.parents[1])
    place = {"PATH": str(folder)} if found_in == "PATH" else {"PATH": "", "HOME": str(scratch)}
    ran = run(scratch, HARNESS_COMPARE_CACHE=cache, **place)
    assert ran.code == 3
    for row in ran.document["results"]:
        assert (row["status"], row["facts"]["engine"]) == ("error", "daprd")
        assert "exit status 7: out of order" in row["reason"]


@each_engine
def test_no_service_outlives_a_killed_run(scratch, engine):
    command = [*COMMAND, "probe", "retries-transient-errors", *PLAIN, "--out", "out"]
    wanted = len((REAL if engine == "daprd" else EMBEDDED).services)
    with subprocess.Popen(command, cwd=scratch, env={**os.environ, CHOICE: engine}) as process:
        try:
            wait_until(lambda: len(services_in(scratch)) == wanted)
        finally:
            process.kill()


def test_both_patterns_run_on_the_in_process_model(scratch):
    def use(services):
        environment = require("dapr")
        variables = {
            **sandbox.variables(Installation(HARNESS, environment), scratch),
            **services.variables,
        }
        return subprocess.run(
            [environment.python, ROOT / "tests" / "in_process.py", HARNESS.folder.name],
            env={**variables, "PYTHONPATH": str(ROOT)},
            cwd=scratch,
            capture_output=True,
            text=True,
            timeout=300,
        )

    done = with_services(EMBEDDED, scratch, use)
    assert done.returncode == 0 and "both patterns ran" in done.stdout, done.stderr


@pytest.mark.parametrize("engine", [EMBEDDED, pytest.param(REAL, marks=real)], ids=lambda e: e.name)
def test_a_copy_elsewhere_starts_its_services_on_loopback(scratch, engine):
    def open_to_the_network(services):
        return [
            name
            for name, pid in zip(engine.service_names, services.pids, strict=True)
            for connection in psutil.Process(pid).net_connections()
            if connection.status in (psutil.CONN_LISTEN, psutil.CONN_NONE)
            and not ip_address(connection.laddr.ip.removeprefix("::ffff:")).is_loopback
        ]

    copy = harnesses.load(Path(shutil.copytree(HARNESS.folder, scratch / "mine_harness")))
    exposed = with_services(engine, scratch, open_to_the_network, copy)
    # Their health ports, as docs/engines.md says.
    assert exposed in ([], ["placement", "scheduler"])


@real
def test_an_approval_survives_the_death_of_the_agent_and_all_services(scratch):
    command = [*COMMAND, "probe", KILLING[0], *PLAIN, "--out", "out"]
    seen = {}
    with subprocess.Popen(command, cwd=scratch) as process:
        while process.poll() is None:
            seen.update({each.pid: each for each in services_in(scratch)})
            time.sleep(0.05)
    # Before and after the kill, once for an approval and once for a rejection.
    assert len(seen) == 4 * len(REAL.services)
    (row,) = compare_json("show", scratch / "out").document["results"]
    assert row["holds"] is True
    assert row["facts"] == {"effects": 1, "repeated_model_calls": 0, "engine": "daprd"}


@real
def test_a_killed_fan_out_keeps_its_finished_workers(scratch):
    row = run(scratch, "probe", "resumes-fan-out").result("dapr", "probe/resumes-fan-out")
    assert (row["holds"], row["facts"]["workers_repeated"]) == (True, 0)


@real
def test_a_users_own_sidecar_is_shared_in_turn_and_never_killed(scratch):
    def use(services):
        ports = {
            "HARNESS_COMPARE_DAPR_HTTP_PORT": services.variables["DAPR_HTTP_PORT"],
            "HARNESS_COMPARE_DAPR_GRPC_PORT": services.variables["DAPR_GRPC_PORT"],
        }
        # This run is cut off with its model calls under way, and leaves its workflow unfinished.
        cut_off = run(scratch, "probe", "retries-transient-errors", "--timeout", "2", **ports)
        assert cut_off.code == 3
        before = services.pids
        patterns = run(scratch, **ports)
        probes = run(scratch, "probe", "nested-approval", *KILLING, **ports)
        assert services.pids == before
        return patterns, probes

    patterns, probes = with_services(REAL, scratch, use)
    assert patterns.code == 0, patterns.out
    assert [row["facts"]["model_calls"] for row in patterns.document["results"]] == [6, 3, 3]
    assert probes.result("dapr", "probe/nested-approval")["holds"] is True
    for name in KILLING:
        row = probes.result("dapr", f"probe/{name}")
        assert row["status"] == "skipped" and "your own" in row["reason"]
