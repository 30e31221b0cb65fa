"""A forked command cannot tell that it is one. Where it could, each command is a fresh process."""

import json
from textwrap import dedent

import pytest
from sandbox_support import check, write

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


def verdict(ran):
    return ran.result("agent", f"probe/{PROBE[1]}")["verdict"]


LOOKS_AROUND = """
    import atexit, signal, socket, threading, time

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
    atexit.register(loop.tell, ended="atexit")
    ending = lambda: (threading.main_thread().join(), loop.tell(ended="thread"))
    threading.Thread(target=ending).start()
"""
SDK = """
    URL, STATE, USERS = os.environ["OPENAI_BASE_URL"], os.environ["STATE"], 0
"""


@pytest.mark.parametrize("level", ["namespaces", "unprivileged"])
def test_a_fork_has_the_surroundings_the_walls_and_the_end_of_a_fresh_process(tmp_path, level):
    folder = agent(tmp_path, SDK, after=LOOKS_AROUND)
    (folder / ".env").write_text("SECRET=1")
    forked = check(folder, *PROBE, level=level)
    assert (forked.agent["forks"], forked.agent["fresh_because"]) == (4, None)
    told = {json.dumps(each) for each in forked.facts}
    assert forked.agent["refused"] == ["localhost:9"]
    assert verdict(forked) == "finishes, and runs it again under the same key"

    fresh = check(folder, *PROBE, "--no-fork", level=level)
    assert (fresh.agent["forks"], len(told)) == (0, 4)
    assert told == {json.dumps(each) for each in fresh.facts}


@pytest.mark.parametrize(
    "key", ["sdk.SESSION", "str(hash('order'))", "str(sdk.generator.random())", "str(id(sdk))"]
)
def test_a_key_that_is_new_in_each_process_is_new_in_each_fork(tmp_path, key):
    sdk = "import random, uuid\nSESSION, generator = uuid.uuid4().hex, random.Random()"
    ran = check(agent(tmp_path, sdk, key), *PROBE, level="namespaces", code=1)
    assert (ran.agent["forks"], verdict(ran)) == (4, "effect ran twice")


# By what forking is given up: the parts of the agent. A fresh process always gives the same key.
CAUGHT = {
    "starts a thread": {"sdk": "import threading; threading.Timer(0.5, int).start()"},
    "leaves a file open": {"sdk": "FILE = open(__file__)"},
    "maps shared memory": {"sdk": "import mmap; MEMORY = mmap.mmap(-1, 8)"},
    "sets a timer": {"sdk": "import signal; signal.alarm(500)"},
    "starts a process": {"sdk": "os.system('true')"},
    "uses the network": {"sdk": "import socket; socket.gethostbyname('127.0.0.1')"},
    "prints something": {"sdk": "print('A banner')"},
    "writes": {"sdk": "os.makedirs(os.path.expanduser('~/.sdk'), exist_ok=True)"},
    "seeds `random`": {"sdk": "import random; random.seed(1)", "key": "str(sdk.random.random())"},
    "reads the command's arguments": {"sdk": "RECOVERING = 'recover' in sys.argv"},
    "leaves other values in sdk": {"sdk": "import time; BEGAN = time.time()"},
    "leaves other values in late": {
        "sdk": "RETRIES = 2",
        "after": "sdk.RETRIES = 0; sdk.use()",
        "late": "from sdk import RETRIES",
    },
    "a late import changes sdk.send": {
        "sdk": "send = print",
        "after": "sdk.use()",
        "late": "import sdk; sdk.send = repr",
    },
    "no command is Python that imports": {"before": "if 'start' in sys.argv: import late"},
}


@pytest.mark.parametrize("cause", CAUGHT)
def test_an_import_that_a_fork_would_not_have_the_same_is_noticed(tmp_path, cause):
    ran = check(agent(tmp_path, **CAUGHT[cause]), "--probe=gives-up-in-time", level="namespaces")
    assert cause in ran.agent["fresh_because"]
    assert ran.agent["forks"] == 0


@pytest.mark.parametrize(
    ("cause", "parts"),
    [
        (
            "it changes its environment",
            {
                "before": "if 'recover' in sys.argv: os.environ['RUN'] = 'second'",
                "sdk": "RUN = os.environ.get('RUN', 'first')",
            },
        ),
        (
            "which an import looks at",
            {
                "sdk": "RUN = str(os.path.exists(os.environ['STATE'] + '/begun'))",
                "after": "open(os.environ['STATE'] + '/begun', 'w').close()",
            },
        ),
    ],
)
def test_a_recovery_whose_import_would_have_differed_gets_no_yes(tmp_path, cause, parts):
    ran = check(agent(tmp_path, key="sdk.RUN", **parts), *PROBE, level="namespaces", code=1)
    assert verdict(ran) == "effect ran twice"
    assert cause in ran.agent["fresh_because"]


def test_a_function_in_a_package_is_watched_in_a_fork(tmp_path):
    folder = agent(tmp_path, "def pay(key): return 'done'", key="sdk.pay(None)")
    (folder / "agent.toml").write_text(dedent(FILE).replace("agent:pay", "sdk:pay"))
    ran = check(folder, *PROBE, level="namespaces", code=1)
    assert (ran.agent["forks"], verdict(ran)) == (4, "effect ran twice")
