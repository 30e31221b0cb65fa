"""An effect is seen in a named Python function, wherever that runs, or the check is an error."""

import json

import pytest
from sandbox_support import check, write

SHARES_NO_RUN = True
SHOP = """
    import asyncio, functools

    def logged(function):
        @functools.wraps(function)
        def wrapper(**given):
            return function(**given)
        return wrapper

    class Tool:
        # As a framework has it: the name no longer stands for the function.
        def __init__(self, function):
            self.invoke = function

    def plain(order):
        "Its description."
        return "done"

    @logged
    def decorated(order): return "done"

    @Tool
    async def awaiting(order):
        await asyncio.sleep(0)
        return "done"

    async def not_awaiting(order): return "done"

    class Till:
        def method(self, order): return "done"

    class Other:
        def method(self, order): return "no effect"

    def build():
        def nested(order): return "done"
        return nested
"""
SERVER = """
    import json, sys

    def served(order): return "done"

    for line in sys.stdin:
        print(served(**json.loads(line)), flush=True)
"""
AGENT = """
    import asyncio, inspect, json, subprocess, sys
    import loop, shop.tools as shop

    def in_main(order): return "done"

    # As an MCP client starts its server.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    server = subprocess.Popen([sys.executable, "server.py"], env={"LANG": "C"}, **pipes)

    def served(**given):
        print(json.dumps(given), file=server.stdin, flush=True)
        return server.stdout.readline()

    def twice(tool):
        return lambda **given: [tool(**given) for _ in range(2 if "twice" in sys.argv else 1)]

    tools = {
        "plain": shop.plain,
        "decorated": shop.decorated,
        "awaiting": lambda order: asyncio.run(shop.awaiting.invoke(order)),
        "not_awaiting": lambda order: asyncio.run(shop.not_awaiting(order)),
        "method": lambda order: shop.Other().method(order) + shop.Till().method(order),
        "nested": shop.build(),
        "in_main": in_main,
        "served": served,
    }
    loop.tell(described=[shop.plain.__doc__, str(inspect.signature(shop.plain))])
    loop.run(**{name: twice(tool) for name, tool in tools.items()})
"""
EFFECTS = {
    "plain": "shop.tools:plain",
    "decorated": "shop.tools:decorated",
    "awaiting": "shop/tools.py:awaiting",
    "not_awaiting": "shop.tools:not_awaiting",
    "method": "shop.tools:Till.method",
    "nested": "shop.tools:nested",
    "in_main": "agent:in_main",
    "served": "server.py:served",
}


def agent(tmp_path, effects, start="python agent.py"):
    lines = [f'commands.start = "{start}"']
    for tool, effect in effects.items():
        lines += ["[[calls]]", f'tool = "{tool}"', f'effect = "{effect}"']
        lines += ['arguments = { order = "A-1" }']
    files = {"agent.py": AGENT, "shop/tools.py": SHOP, "server.py": SERVER}
    return write(tmp_path / "agent", files | {"agent.toml": "\n".join(lines)})


def effects_in(ran):
    lines = (ran.saved / ran.clean["history"]).read_text().splitlines()
    return [event["tool"] for event in map(json.loads, lines) if event["kind"] == "effect"]


@pytest.mark.parametrize("level", [None, "guarded"])
def test_each_kind_of_function_is_seen_once_and_is_not_changed(tmp_path, level):
    ran = check(agent(tmp_path, EFFECTS), level=level)
    assert effects_in(ran) == list(EFFECTS)
    assert ran.facts == [{"described": ["Its description.", "(order)"]}]


def test_each_run_counts_also_in_a_script_that_is_run_as_a_module(tmp_path):
    ran = check(agent(tmp_path, EFFECTS, "python -m agent twice"), code=1)
    assert effects_in(ran) == [tool for tool in EFFECTS for _ in range(2)]


def test_a_kill_reaches_its_own_server_and_the_repeat_there_is_seen(tmp_path):
    folder = agent(tmp_path, {"served": EFFECTS["served"]})
    ran = check(folder, "--probe", "survives-any-crash", "--crash-at", 4, code=1)
    (point,) = ran.result("agent", "probe/survives-any-crash")["sweep"]
    assert (point["step"], point["outcome"]) == ("end of served", "served ran twice")


@pytest.mark.parametrize(
    ("effect", "start"),
    [
        ("not_installed.tools:plain", "python agent.py"),
        # Without `site`, Python does not load the witness.
        ("shop.tools:plain", "python -S agent.py"),
    ],
)
def test_a_witness_that_saw_nothing_is_an_error_and_never_a_yes(tmp_path, effect, start):
    folder = agent(tmp_path, {"plain": effect}, start)
    ran = check(folder, "--probe", "survives-any-crash", code=3)
    assert "the effect of plain was never seen" in ran.clean["reason"]
    assert not any(row["holds"] for row in ran.document["results"])


def recovering(tmp_path, pays, command="python recover.py", code=3, level=None):
    files = {
        "shop.py": """
            "Its docstring and this import must stay first."
            from __future__ import annotations
            if True:
                def pay(): return str('done')
        """,
        "agent.py": "import loop, shop; loop.run(pay=shop.pay)",
        "recover.py": f"import loop, os, subprocess, sys, shop\n{pays}\nloop.run(pay=pay)",
        "hidden.sh": "python -S agent.py",
        "agent.toml": f"""
            commands = {{ start = "python agent.py", recover = "{command}" }}
            calls = [{{ tool = "pay", effect = "shop:pay", arguments = {{}} }}]
        """,
    }
    folder = write(tmp_path / "agent", files)
    ran = check(folder, "--probe", "effect-once-after-crash", code=code, level=level)
    return ran.result("agent", "probe/effect-once-after-crash")


HIDDEN = {
    "under `python -I`": {"pays": "", "command": "sh hidden.sh"},
    "runs `python -I`": {"pays": "pay = lambda: subprocess.run(['python', '-I', '-c', ''])"},
    "shop.py as a copy or without our hook": {
        "pays": "pay = lambda: os.system(f'env --ignore-environment {sys.executable} shop.py')",
    },
    "runs shop.py as a copy": {
        "pays": "from pathlib import Path\n"
        "Path('till.py').write_text(Path('shop.py').read_text().replace('pay', 'give'))\n"
        "from till import give as pay",
        "level": "landlock",
    },
    "<string>:pay, which may be a copy": {"pays": "exec(open('shop.py').read())"},
    "recover.py:pay, which may be a copy": {"pays": "def pay(): return 'done'"},
    "recover.py:again, which may be a copy": {
        "pays": "def again(): return str('done')\npay = again"
    },
}


@pytest.mark.parametrize("said", HIDDEN)
def test_so_is_a_recovery_in_which_a_repeat_would_not_be_seen(tmp_path, said):
    row = recovering(tmp_path, **HIDDEN[said])
    assert "not seen in this command" in row["reason"]
    assert said in row["reason"]


def test_a_namesake_that_calls_the_function_is_no_copy(tmp_path):
    row = recovering(tmp_path, "def pay(): return shop.pay()", code=1)
    assert row["facts"]["effects"] == 2
