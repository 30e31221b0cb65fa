"""An agent that behaves badly gets an answer, and a check that is stopped leaves nothing behind."""

import json
import random
import shutil
import signal
import subprocess
import time
from xml.etree import ElementTree

import psutil
import pytest
from sandbox_support import check, command_line, environment, write
from support import compare, eventually

pytestmark = pytest.mark.slow
SHARES_NO_RUN = True
FILE = """
    commands.start = "python agent.py"
    env = { PYTHONPATH = "lib/site-packages", STATE = "{state}" }
    calls = [{ tool = "pay", effect = "agent:pay", key = "key", arguments = {} }]
"""
PAYS = "def pay(key): return 'done'\nloop.run(pay=lambda: pay('the same'))\n"
CRASH = ("--probe", "effect-once-after-crash")


def agent(tmp_path, first="", last="", **files):
    code = f"import os, sys, time\nimport loop, sdk\n{first}\n{PAYS}{last}"
    parts = {"agent.toml": FILE, "agent.py": code, "lib/site-packages/sdk.py": ""}
    return write(tmp_path / "agent", parts | files)


def test_a_flood_hides_no_answer_and_is_not_kept(tmp_path):
    flood = "for stream in (sys.stdout, sys.stderr): stream.write('chatter ' * 2**20)"
    ran = check(agent(tmp_path, flood, flood), *CRASH)
    assert sum(path.stat().st_size for path in ran.saved.rglob("*")) < 4 * 2**20
    assert len(ran.out) < 10_000


@pytest.mark.parametrize("leaves", ["", "os._exit(0) if os.fork() else os.setsid()"])
def test_a_command_or_a_daemon_that_never_ends_is_stopped(tmp_path, leaves):
    folder = agent(tmp_path, last=f"{leaves}\nwhile True: print('chatter'); sum(range(10**5))")
    assert "did not rest" in check(folder, "--timeout", 2, code=3).clean["reason"]
    assert not at_work_in(tmp_path)


def test_a_name_that_is_all_over_a_large_folder_is_not_watched(tmp_path):
    others = {f"{'deep' * 50}/{n}.py": "def lookup(): pass" for n in range(700)}
    code = "import loop; loop.run(lookup=str)"
    folder = write(tmp_path / "agent", {"agent.py": code, **others})
    assert check(folder, "--call", "lookup", "--", "python", "agent.py").clean["status"] == "ok"


def recovery_that_fails(tmp_path, failures, code):
    # As if a write had not landed. The folder for bytecode is all that trials share.
    recovery = f"""if "again" in sys.argv:
        open(f"{{sys.pycache_prefix}}/{{os.urandom(4).hex()}}.try", "w").close()
        assert sum(name.endswith(".try") for name in os.listdir(sys.pycache_prefix)) > {failures}"""
    file = FILE + '    commands.recover = "python agent.py again"'
    folder = agent(tmp_path, recovery, **{"agent.toml": file})
    options = ("--probe=survives-any-crash", "--crash-at", 1, "--junit", "../junit.xml")
    return check(folder, *options, code=code)


def test_a_no_that_does_not_come_again_fails_nothing_and_is_told_everywhere(tmp_path):
    ran = recovery_that_fails(tmp_path, 1, code=0)
    row = ran.result("agent", "probe/survives-any-crash")
    assert (row["holds"], ran.agent["races"]) == (False, ["survives-any-crash"])
    assert "in 1 of 5 runs: this rests on a race" in row["verdict"]
    markdown = compare("show", ran.saved, "--format", "markdown").out
    junit = ElementTree.parse(tmp_path / "junit.xml").find(".//skipped").get("message")
    for said in (ran.out, ran.err, markdown, junit):
        assert "Race: survives-any-crash failed in some runs" in said

    # It does not excuse a later no that is steady, and worse.
    later, document = shutil.copytree(ran.saved, tmp_path / "later"), ran.document
    document["results"][-1] |= {"facts": {}, "severity": [row["severity"][0] + 1, 1]}
    (later / "results.json").write_text(json.dumps(document))
    assert compare("diff", ran.saved, later).code == 1


def test_one_that_comes_every_time_is_no_race(tmp_path):
    ran = recovery_that_fails(tmp_path, 5, code=1)
    assert ran.agent["races"] == [] and "a race" not in ran.out


SERVICE = """
    import http.server, os, sys
    import loop, sdk

    def pay(key): return "done"

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/pay":
                loop.run(pay=lambda: pay("the same"))
            self.send_response(200)
            self.end_headers()

    http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
SERVED = FILE.replace("python agent.py", "curl -sf http://127.0.0.1:{port}/pay") + (
    '    service = { command = "python agent.py {port}", health = "http://127.0.0.1:{port}/" }'
)


def at_work_in(folder):
    found = psutil.process_iter(["cwd", "status"])
    return [p for p in found if str(p.info["cwd"]).startswith(str(folder))]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_with_a_forked_service_leaves_no_process_and_no_result(tmp_path, number):
    folder = agent(tmp_path, **{"agent.py": SERVICE, "agent.toml": SERVED})
    (scratch := tmp_path / "scratch").mkdir()
    words = command_line("namespaces", "--probe=survives-any-crash", "--events", "--out", "../out")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, cwd=folder, env=environment(TMPDIR=scratch), **pipes) as ours:
        # From the start of the forks' parents, which is in the second trial, to that of the sweep.
        dice = random.Random(number)
        launches = (line for line in ours.stdout if json.loads(line)["kind"] == "launched")
        for _ in range(dice.randint(2, 4)):
            next(launches)
        time.sleep(dice.random() / 4)
        assert len(at_work_in(tmp_path)) > 1
        ours.send_signal(number)
        said = ours.communicate()[1]
    if number == signal.SIGKILL:
        eventually(lambda: not at_work_in(tmp_path) and not any(scratch.iterdir()))
    else:
        assert (ours.returncode, said.strip()) == (128 + number, "Interrupted.")
    assert (at_work_in(tmp_path), [*scratch.iterdir()]) == ([], [])
    assert not any((tmp_path / "out").glob("*"))
