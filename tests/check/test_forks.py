"""A forked command cannot tell that it is one. Where it could, each command is a fresh process."""

import json
import sys
from itertools import combinations
from textwrap import dedent

import pytest
from sandbox_support import check, write

pytestmark = pytest.mark.slow
SHARES_NO_RUN = True
PROBE = ("--probe", "effect-once-after-crash")
FILE = """
    commands.start = "python agent.py start {id}"
    commands.recover = "python agent.py recover {id}"
    env = { PYTHONPATH = "lib/site-packages", STATE = "{state}", SHOP = "{effects}" }
    calls = [{ tool = "pay", effect = "agent:pay", key = "key", arguments = {} }]
"""
AGENT = """
import os, sys
import loop
BEFORE
import sdk
AFTER
def pay(key): return "done"
loop.run(pay=lambda: pay(KEY))
"""


def agent(tmp_path, sdk="", key="'the same'", before="", after="", late=""):
    code = AGENT.replace("BEFORE", before).replace("AFTER", dedent(after)).replace("KEY", key)
    files = {"agent.toml": FILE, "agent.py": code, "lib/site-packages/late.py": late}
    head = "import os, sys\ndef use(): import late; return late\n"
    return write(tmp_path / "agent", files | {"lib/site-packages/sdk.py": head + dedent(sdk)})


def effects(ran):
    return ran.result("agent", f"probe/{PROBE[1]}")["facts"]["effects"]


LOOKS_AROUND = """
    import atexit, socket, subprocess, threading

    def status(name):
        return next(line for line in open("/proc/self/status") if line.startswith(name))

    def plainly(text):
        return text.replace(os.environ["STATE"].rpartition("/trial")[0], "")

    loop.tell(
        arguments=[sys.argv[:2], len(sys.argv), sys.orig_argv[:3], __name__, __file__],
        places=[os.getcwd(), sys.path, sorted(os.environ), plainly(os.environ["HOME"])],
        read_at_import=[sdk.URL == os.environ["OPENAI_BASE_URL"], sdk.STATE == os.environ["STATE"]],
        process=[os.getppid(), os.getsid(0) == os.getpid(), os.umask(0), os.getuid()],
        rights=[status(name) for name in ("CapEff", "CapPrm", "SigIgn", "SigBlk", "SigCgt")],
        child=subprocess.check_output([sys.executable, "-c", "print('it runs')"], text=True),
        descriptors=sorted(os.listdir("/proc/self/fd")),
        others=len([name for name in os.listdir("/proc") if name.isdigit()]),
        walls=[
            loop.attempt(socket.create_connection, ("127.0.0.1", 9)),
            loop.attempt(open, "/etc/written", "w"),
            open(".env").read(),
        ],
        used_before=[sdk.USERS, os.listdir(os.environ["STATE"]) if "start" in sys.argv else []],
    )
    sdk.USERS += 1
    sdk.Holder.file = open(os.dup(1), "w")
    sdk.Holder.file.write('FACTS {"ended": "flushed"}\\n')
    atexit.register(loop.tell, ended="atexit")
    ending = lambda: (threading.main_thread().join(), loop.tell(ended="thread"))
    threading.Thread(target=ending).start()
"""
SDK = """
    URL, STATE, USERS = os.environ["OPENAI_BASE_URL"], os.environ["STATE"], 0
    class Holder: pass
"""


def test_a_fork_has_the_surroundings_the_walls_and_the_end_of_a_fresh_process(tmp_path):
    # Not as root, who would have every capability in any process.
    level = "unprivileged"
    folder = agent(tmp_path, SDK, after=LOOKS_AROUND)
    (folder / ".env").write_text("SECRET=1")
    forked = check(folder, *PROBE, level=level)
    assert (forked.agent["forks"], forked.agent["fresh_because"]) == (4, None)
    told = {json.dumps(each) for each in forked.facts}
    assert forked.agent["refused"] == ["localhost:9"]
    assert effects(forked) == 1

    fresh = check(folder, *PROBE, "--no-fork", level=level)
    assert (fresh.agent["forks"], len(told)) == (0, 5)
    assert told == {json.dumps(each) for each in fresh.facts}


def test_what_is_new_in_each_process_is_new_in_each_fork(tmp_path):
    sdk = "import random, uuid\nSESSION, generator = uuid.uuid4().hex, random.Random()"
    tell = "loop.tell(drawn=[sys.argv[2], sdk.SESSION, hash('a'), sdk.generator.random(), id(sdk)])"
    ran = check(agent(tmp_path, sdk, "sdk.SESSION", after=tell), *PROBE, level="namespaces", code=1)
    assert (ran.agent["forks"], effects(ran)) == (3, 2)
    pairs = [(a, b) for a, b in combinations((f["drawn"] for f in ran.facts), 2) if a[0] == b[0]]
    assert [[x == y for x, y in zip(a, b, strict=True)] for a, b in pairs] == [[True] + [False] * 4]


HABITS = {
    "starts a thread": "import threading; threading._start_new_thread(time.sleep, (500,))",
    "leaves a file open": "FILE = open(__file__)",
    "maps shared memory": "import mmap; MEMORY = mmap.mmap(-1, 8)",
    "sets a timer": "import signal; signal.alarm(500)",
    "starts a process": "os.system('true')",
    "uses the network": "import socket; socket.gethostbyname('127.0.0.1')",
    "seeds `random`": "import random; random.seed(1)",
    "reads the command's arguments": "RECOVERING = 'recover' in sys.argv",
    "keeps the command's arguments": "from sys import argv",
}


def why_fresh(folder, probe="falls-back"):
    """That probe does not apply, which leaves only the clean run and one early import."""
    ran = check(folder, "--probe", probe, level="namespaces")
    assert ran.agent["forks"] == 0
    return ran.agent["fresh_because"]


def test_what_a_fork_would_lose_or_share_is_noticed(tmp_path):
    said = why_fresh(agent(tmp_path, "\n".join(["import time", *HABITS.values()])))
    assert [habit for habit in HABITS if habit not in said] == []


NATIVE = "from ctypes import CDLL; BEGUN = os.fsencode(os.environ['STATE'] + '/begun')\n"
CAUGHT = {
    "prints something": {"sdk": "print('A banner')"},
    "leaves other values in sdk": {
        "sdk": NATIVE + "STATE = {'deep': [{'first': CDLL(None).access(BEGUN, 0)}]}",
        "after": "open(sdk.BEGUN, 'w').close()",
    },
    "leaves other values in late": {
        "sdk": "def send(): pass\ndef wrap(function): globals()['send'] = function",
        "after": "sdk.wrap(lambda: None); sdk.use()",
        "late": "from sdk import send",
    },
    "a late import changes sdk.send": {
        "sdk": "send = print",
        "after": "sdk.use()",
        "late": "import sdk; sdk.send = repr",
    },
    "a late import changes what sdk holds": {
        "sdk": "OPTIONS = {}",
        "after": "sdk.use()",
        "late": "import sdk; sdk.OPTIONS['retries'] = 3",
    },
}


@pytest.mark.parametrize("cause", CAUGHT)
def test_an_import_that_a_fork_would_not_have_the_same_is_noticed(tmp_path, cause):
    assert cause in why_fresh(agent(tmp_path, **CAUGHT[cause]))


def test_one_in_a_branch_is_not_made_early(tmp_path):
    folder = agent(tmp_path, before="if 'start' in sys.argv: import late")
    assert "begins by importing" in why_fresh(folder, "gives-up-in-time")


def test_nor_is_one_that_writes_in_native_code(tmp_path):
    folder = agent(tmp_path, NATIVE + "CDLL(None).mkdir(BEGUN, 0o700)")
    assert "writes a file or a folder, begun" in why_fresh(folder, "gives-up-in-time")


SECOND_RUN = "if 'recover' in sys.argv: "
DIFFERING = {
    "it changes its environment": {
        "before": SECOND_RUN + "run = os.environ.setdefault('RUN', 'second')",
        "sdk": "RUN = os.environ.get('RUN', 'first')",
    },
    "which an import looks at": {
        "sdk": "RUN = str(os.path.exists(BEGUN := os.environ['STATE'] + '/begun'))",
        "after": "open(sdk.BEGUN, 'w'); import atexit; atexit.register(os.remove, sdk.BEGUN)",
    },
    "begins by importing": {
        "before": "import socket\n" + SECOND_RUN + "socket.setdefaulttimeout(60)",
        "sdk": "import socket; RUN = str(socket.getdefaulttimeout())",
    },
    # Only its late import is left to each command.
    None: {
        "sdk": "RUN = 'first'",
        "after": SECOND_RUN + "sdk.RUN = 'second'",
        "late": "from sdk import RUN",
        "key": "sdk.use().RUN",
    },
}


@pytest.mark.parametrize("cause", DIFFERING)
def test_a_recovery_whose_import_would_have_differed_gets_no_yes(tmp_path, cause):
    folder = agent(tmp_path, **{"key": "sdk.RUN"} | DIFFERING[cause])
    ran = check(folder, *PROBE, level="namespaces", code=1)
    assert effects(ran) == 2
    assert cause in ran.agent["fresh_because"] if cause else ran.agent["forks"]


def test_a_packages_finalizer_runs_at_the_end_of_a_fork(tmp_path):
    sdk = """
        class Store:
            def __del__(self, write=os.write): write(1, b'FACTS "saved"\\n')
    """
    folder = agent(tmp_path, sdk, after="store = sdk.Store()")
    ran = check(folder, "--probe=gives-up-in-time", level="namespaces")
    assert ran.agent["forks"] and len(ran.facts) == ran.log.count("$ python")


@pytest.mark.parametrize("start", ["python -m agent", "./agent.py"])
def test_a_module_and_a_script_with_a_shebang_fail_as_they_would_afresh(tmp_path, start):
    folder = agent(tmp_path, after="assert 'recover' not in sys.argv, sys.argv[1]")
    script = folder / "agent.py"
    script.write_text(f"#!{sys.executable}{script.read_text()}")
    script.chmod(0o755)
    (folder / "agent.toml").write_text(dedent(FILE).replace("python agent.py", start))
    ran = check(folder, *PROBE, level="namespaces", code=1)
    error = ran.result("agent", f"probe/{PROBE[1]}")["facts"]["error"]
    assert ran.agent["forks"] == 3
    assert "exit status 1: AssertionError: recover" in error


def test_a_function_in_a_package_is_watched_in_a_fork(tmp_path):
    folder = agent(tmp_path, "def pay(key): return 'done'", key="sdk.pay(None)")
    (folder / "agent.toml").write_text(dedent(FILE).replace("agent:pay", "sdk:pay"))
    ran = check(folder, *PROBE, level="namespaces", code=1)
    assert (ran.agent["forks"], effects(ran)) == (3, 2)
