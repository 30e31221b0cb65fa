"""Where a user's agent lives for one trial: its files, its network and its service."""

import asyncio
import re
import secrets
import shutil
import socket
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from harness_compare import ROOT
from harness_compare.agent_file import fill, words_of
from harness_compare.agents import services
from harness_compare.agents.logs import Log
from harness_compare.agents.own import machine, network, variables
from harness_compare.agents.own.folder import SECRET_FILE
from harness_compare.agents.own.forks import Noted, Program
from harness_compare.agents.own.grounds import Grounds
from harness_compare.agents.own.isolation import lay_decoys
from harness_compare.agents.own.machine import Command, Machine
from harness_compare.agents.own.profile import Profile
from harness_compare.agents.own.sightings import REPORTS, Sightings
from harness_compare.agents.own.tripwire import Tripwires
from harness_compare.agents.ports import reserved_port
from harness_compare.errors import Unmeasurable
from harness_compare.server.listening import listening

_BEGAN = time.time()


class Premises:
    machine: Machine

    def __init__(self, profile: Profile, grounds: Grounds) -> None:
        isolation = self._isolation = grounds.isolation
        self._profile, self._grounds = profile, grounds
        self._root = Path(tempfile.mkdtemp(dir=isolation.scratch))
        self._inside = isolation.seen_as(self._root)
        self._cwd = isolation.folder.path if isolation.overlaid else self._inside / "folder"
        self._values = {"id": f"check-{secrets.token_hex(4)}", "state": str(self._inside / "state")}
        self.tripwires = Tripwires(isolation, self._root)
        self._parents_used: Counter[Program] = Counter()
        self._noted: list[Noted] = []
        self.starting = 0
        """Commands that are not yet processes of the machine."""
        self._service: Command | None = None
        self.watch_store = False
        self.watch_output = False

    @asynccontextmanager
    async def opened(self, url: str, sightings: Sightings, log: Log) -> AsyncIterator[None]:
        isolation, grounds, self._seen = self._isolation, self._grounds, sightings
        async with AsyncExitStack() as stack:
            stack.push_async_callback(asyncio.to_thread, shutil.rmtree, self._root, True)
            self._writable, sockets = isolation.prepare(self._root), isolation.foreign_sockets()
            if not isolation.overlaid:
                await asyncio.to_thread(grounds.copies.lend, self._root / "folder")
                stack.callback(grounds.copies.take_back, self._root / "folder")
            held = stack.enter_context(ExitStack())
            decoys = lay_decoys(sockets, self._root, sightings.refuse, held)
            wired = self.tripwires.lay(self._profile.effect_files)
            walls = isolation.walls(self._writable, sockets, decoys | wired)
            running = machine.running(walls, self._root, log, grounds.forks.home)
            self.machine = await stack.enter_async_context(running)
            port, effects = grounds.ports if walls else (stack.enter_context(reserved_port()), 0)
            self._values |= {"model": grounds.server.url if walls else url, "port": str(port)}
            if walls:
                await self._lay_network(sightings, stack.enter_context(ExitStack()))
                listener = await self._listener(urlsplit(url).port or 0, stack)
                await stack.enter_async_context(grounds.server.also_on(listener, url))
            listener = await self._listener(effects, stack)
            await stack.enter_async_context(listening(listener, sightings.handle))
            self._values["effects"] = f"http://{network.HOST}:{listener.getsockname()[1]}"
            self._variables = variables.for_agent(
                self._values["model"], self._inside / "home", isolation.bytecode
            )
            if not walls:
                self._variables |= variables.through_proxy(self._values["effects"], isolation.allow)
            self._variables |= {name: self.fill(v) for name, v in self._profile.file.env.items()}
            if setup := self._profile.commands.setup:
                await self._set_up(setup)
                self.tripwires.reset()
            yield

    async def teach_forks(self) -> None:
        for noted in self._noted:
            await self._grounds.forks.learn(noted, self.machine)

    async def _listener(self, port: int, stack: AsyncExitStack) -> socket.socket:
        listener = await self.machine.new_socket(socket.AF_INET, socket.SOCK_STREAM)
        stack.enter_context(listener).bind((network.HOST, port))
        return listener

    def fill(self, text: str, **more: str) -> str:
        return fill(text, self._values | more)

    async def run(self, command: str, **more: str) -> Command:
        words = [self._in_the_copy(self.fill(word, **more)) for word in words_of(command)]
        given = {name: self._in_the_copy(value) for name, value in self._variables.items()}
        if self.watch_output and "PYTHONUNBUFFERED" not in self._profile.file.env:
            # Or we would be the ones who flush its words.
            del given["PYTHONUNBUFFERED"]
        forks, orders = self._grounds.forks, self._orders()
        if orders["effects"] and (blind := variables.BLIND.search(" ".join(words_of(command)))):
            self._seen.note_unseen(f"`{blind[0]}`")
        given["PWD"] = str(self._cwd)
        env = variables.watched(given, orders)
        if self._profile.learning and not forks.why_not:
            seed = 1 + secrets.randbelow(2**32 - 1)
            self._noted.append(noted := Noted(words, env, seed, self._root / f"imports-{seed}"))
            recording = orders | {"record": str(noted.record)}
            env = variables.watched(variables.seeded(given, seed), recording)
        self.starting += 1
        try:
            fork = await forks.starter(words, env, self._parents_used)
            return await self.machine.start(words, self._cwd, env, self._limits(), fork)
        finally:
            self.starting -= 1

    async def start_service(self) -> None:
        """If it has one that is not running. Returns once that is healthy."""
        if not (service := self._profile.file.service) or self._service:
            return
        health = self.fill(service.health).replace("//localhost:", f"//{network.HOST}:")
        if not self.machine.isolated and await self._is_taken(health):
            raise Unmeasurable(
                f"something else listens at {health}. Stop it, or have the service use {{port}}"
            )
        self._service = started = await self.run(service.command)
        give_up = time.monotonic() + services.HEALTHY_WITHIN_SECONDS
        while not await self._is_healthy(health):
            if self.service_error:
                raise Unmeasurable(self.service_error)
            if time.monotonic() > give_up:
                raise Unmeasurable(f"the service was not healthy at {health}: {started.last_words}")
            await asyncio.sleep(0.05)

    @property
    def service_error(self) -> str | None:
        # One that ends with 0 may have left a daemon.
        if self._service and self._service.exit_code.done() and self._service.exit_code.result():
            status = self._service.exit_code.result()
            return f"the service ended with exit status {status}: {self._service.last_words}"
        return None

    async def kill(self) -> None:
        self._service = None
        await self.machine.kill()

    def _in_the_copy(self, text: str) -> str:
        """A script that is named by its full path would keep its files beside the original."""
        folder = self._isolation.folder.path
        if self._isolation.overlaid or self._root.is_relative_to(folder):
            return text
        whole = rf"(?<![\w.-]){re.escape(str(folder))}(?=[/:'\"]|$)"
        return re.sub(whole, lambda _: str(self._cwd), text)

    def _limits(self) -> dict[str, Any] | None:
        if not self._isolation.confined:
            return None
        ports = [*self._own_ports(), *(port for _, port in self._allowed())]
        return {"writable": [*map(str, self._writable), "/dev"], "ports": ports}

    async def _set_up(self, setup: str) -> None:
        command = await self.run(setup)
        command.stdin.close()
        try:
            status = await asyncio.wait_for(command.exit_code, services.COMMAND_SECONDS)
        except TimeoutError:
            raise Unmeasurable(f"commands.setup took over {services.COMMAND_SECONDS} s") from None
        if status:
            raise Unmeasurable(
                f"commands.setup ended with exit status {status}: {command.last_words}"
            )

    async def _is_healthy(self, url: str) -> bool:
        family = socket.AF_INET6 if "[" in url else socket.AF_INET
        with await self.machine.new_socket(family, socket.SOCK_STREAM) as over:
            return await services.answers(url, over)

    async def _is_taken(self, url: str) -> bool:
        with suppress(OSError):
            (await asyncio.open_connection(urlsplit(url).hostname, urlsplit(url).port))[1].close()
            return True
        return False

    def _own_ports(self) -> list[int]:
        service = self._profile.file.service
        urls = [self._values["model"], self._values.get("effects"), service and service.health]
        ports = [urlsplit(self.fill(url)).port for url in urls if url]
        return [int(self._values["port"]), *filter(None, ports)]

    def _allowed(self) -> list[tuple[str, int]]:
        named = [network.split(each) for each in self._isolation.allow if not each.startswith("/")]
        return [*dict.fromkeys(("localhost" if h == network.HOST else h, p) for h, p in named)]

    async def _lay_network(self, sightings: Sightings, held: ExitStack) -> None:
        def on_refusal(address: str) -> None:
            host, port = network.split(address)
            # A client may call before the service is up, or try IPv6 first.
            expected = [*self._own_ports(), *(p for h, p in self._allowed() if h == "localhost")]
            if host not in ("localhost", "::1") or port not in expected:
                sightings.refuse(address)

        inside = network.Network(self.machine, on_refusal, held)
        await inside.bring_up()
        for host, port in self._allowed():
            await inside.let_through(host, port)

    def _reachable(self) -> dict[str, list[int]]:
        """By name and by address, for a guard that has to know."""
        found = {"localhost": self._own_ports()}
        for host, port in self._allowed():
            names = {"localhost" if host == "::1" else host}
            with suppress(OSError):
                names |= {str(each[4][0]) for each in socket.getaddrinfo(host, port)}
            for name in names:
                found.setdefault(name, []).append(port)
        return found

    def _orders(self) -> dict[str, Any]:
        """For the code in `inside/`."""
        profile, isolation, guarded = self._profile, self._isolation, not self.machine.isolated
        return {
            "port": urlsplit(self._values["effects"]).port,
            "path": REPORTS,
            "functions": sorted({t for each in profile.targets for t in each if " /" not in t}),
            "effects": profile.copies,
            "tripwire": self.tripwires.statement,
            "blind": variables.BLIND.pattern,
            "frameworks": self._grounds.frameworks if profile.learning else {},
            "store": [f"{self._root}/", f"{self._inside}/", f"{self._cwd}/"] * self.watch_store,
            "touches": str(ROOT / "shared" / "worker" / "touches.py"),
            "trial": str(self._inside),
            "warden": str(machine.WARDEN),
            "record": None,
            "reachable": self._reachable() if guarded else None,
            "sockets": sorted(isolation.allowed_sockets),
            "hidden": self._grounds.hidden,
            "began": _BEGAN,
            "copy": None if isolation.overlaid else str(self._cwd),
            "folder": str(isolation.folder.path),
            "scratch": str(isolation.scratch),
            "secret": SECRET_FILE.pattern,
        }
