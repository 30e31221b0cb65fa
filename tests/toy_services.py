"""Engines made of toy servers, and a trial that starts them."""

import asyncio
import sys
from pathlib import Path

from support import SHIPPED

from harness_compare.agents import services
from harness_compare.agents.logs import Log
from harness_compare.catalog import engines
from harness_compare.catalog.environments import Environment, Installation
from harness_compare.catalog.harnesses import Harness

HEALTH = "http://127.0.0.1:{port.web}/"
SERVER = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", "{port.web}"]
SLEEPER = ["sleep", "600"]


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
