"""Starts a Python command as a fork of a process that has imported its packages.

No two commands of a trial are forks of the same one. So, as with fresh processes, they share no
hash seed, and nothing that an import drew at random.
"""

import asyncio
import json
import socket
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from harness_compare.agents.logs import Log
from harness_compare.agents.own import machine, network, variables
from harness_compare.agents.own.isolation import Isolation
from harness_compare.agents.own.machine import Command, Fork, Machine, readable

Program = tuple[str, ...]
"""A command's words up to its script's own arguments."""
_MAX_PARENTS = 4
_IMPORT_SECONDS = 300


@dataclass(frozen=True)
class Noted:
    """A command of the clean run, which notes its imports in `record`."""

    words: list[str]
    env: dict[str, str]
    seed: int
    record: Path

    def read(self) -> tuple[Program, list[dict[str, Any]]] | None:
        """Its program and the imports that can be made ahead of it, if there are any."""
        try:
            process, *noted = map(json.loads, self.record.read_bytes().splitlines())
        except (OSError, ValueError):
            return None
        # A wrapper, such as a shell script, may do more than start Python.
        words, seen = self.words, process["words"]
        by_shebang = seen[2:] == words[1:] and Path(seen[1]).name == Path(words[0]).name
        plain = [*takewhile(lambda each: _is_plain(each["by"], each["digests"]), noted)]
        if not (seen == words or by_shebang) or not any(each["digests"] for each in plain):
            return None
        program = tuple(words[: len(words) - process["arguments"]])
        return program, [each for each in plain if each["by"] != "bound"]


@dataclass
class Parent:
    channel: socket.socket
    env: dict[str, str]

    async def fork(self, arguments: list[str], into: Machine, command: Command) -> bool:
        """False if it declines, as when a file that an import read has changed."""
        streams = command.theirs[:-1]
        ticket, theirs = socket.socketpair()
        with ticket:
            with theirs, suppress(OSError):
                socket.send_fds(self.channel, [b" "], [theirs.fileno(), into.handle, *streams])
            await readable(ticket.fileno())
            if not (pid := ticket.recv(16)):
                return False
            await into.order({"adopt": int(pid)}, command.hand_over())
            ticket.setblocking(False)
            order = json.dumps(arguments).encode()
            with suppress(OSError):  # It has been killed, which the warden will tell.
                await asyncio.get_running_loop().sock_sendall(ticket, order)
        return True


class Forks:
    def __init__(self, isolation: Isolation, why_not: str | None) -> None:
        self._isolation = isolation
        self.why_not = why_not
        """Why each command is a fresh process from now on."""
        self.home: Machine | None = None
        """Where the parents run. Only a machine that is made within it can take a fork."""
        self.count = 0
        self._imports: dict[Program, list[dict[str, Any]]] = {}
        self._seeds: dict[Program, int] = {}
        self._uses: Counter[Program] = Counter()
        self._parents: dict[Program, list[Parent]] = {}
        self._held = AsyncExitStack()

    def give_up(self, why: str) -> None:
        self.why_not = self.why_not or why

    async def learn(self, noted: Noted, left: Machine) -> None:
        """`left` is the machine of the clean run, with all that its commands have written."""
        if self.why_not or not (found := noted.read()):
            return
        program, imports = found
        self._uses[program] += 1
        if program not in self._imports:
            self._imports[program], self._seeds[program] = imports, noted.seed
            # Only so do we see an import depend on a file that native code looks at.
            with ExitStack() as held:
                await self._start_parent(left, program, noted.env, True, held)

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        if not self._imports:
            self.give_up("no command is Python that begins by importing an installed package")
        async with self._held:
            if not self.why_not:
                isolation, log = self._isolation, Log()
                root = isolation.scratch / "parents"
                self._held.callback(log.close)
                walls = isolation.walls(isolation.prepare(root), isolation.foreign_sockets())
                self.home = await self._held.enter_async_context(machine.running(walls, root, log))
                held = self._held.enter_context(ExitStack())
                await network.Network(self.home, lambda _: None, held).bring_up()
                if self.home.handle < 0:
                    self.home, self.why_not = None, "this system cannot join namespaces"
            yield

    async def starter(
        self, words: list[str], env: dict[str, str], used: Counter[Program]
    ) -> Fork | None:
        """`used` counts the parents that this trial has had."""
        program = next((p for p in self._imports if tuple(words[: len(p)]) == p), None)
        if self.why_not or not self.home or not program:
            return None
        if program not in self._parents:
            self._parents[program] = []
            compared = [False] * min(self._uses[program], _MAX_PARENTS - 1) + [True]
            held = self._held.enter_context(ExitStack())
            starting = (self._start_parent(self.home, program, env, c, held) for c in compared)
            self._parents[program] = [*filter(None, await asyncio.gather(*starting))]
        left = self._parents[program][used[program] :]
        if self.why_not or not left or left[0].env != env:
            return None
        used[program] += 1

        async def start(into: Machine, command: Command) -> bool:
            forked = await left[0].fork(words[len(program) :], into, command)
            self.count += forked
            return forked

        return start

    async def _start_parent(
        self,
        within: Machine,
        program: Program,
        env: dict[str, str],
        compared: bool,
        held: ExitStack,
    ) -> Parent | None:
        """One whose values are compared with a fresh process's needs that one's hash seed."""
        channel, theirs = socket.socketpair()
        held.enter_context(channel).setblocking(False)
        marked = env | {"HARNESS_COMPARE_FORKS": "1"}
        marked = variables.seeded(marked, self._seeds[program]) if compared else marked
        order = {"noted": self._imports[program], "compared": compared}
        folder, loop = self._isolation.folder.path, asyncio.get_running_loop()
        parent = await within.start([*program], folder, marked, None, channel=theirs.detach())
        parent.stdin.close()
        answer = b""
        with suppress(OSError):  # Which a timeout is too.
            async with asyncio.timeout(_IMPORT_SECONDS):
                await loop.sock_sendall(channel, json.dumps(order).encode() + b"\n")
                answer = await loop.sock_recv(channel, 1000)
        if answer != b"\n":
            self.give_up(answer.decode(errors="replace") or "an early import did not return")
        elif parent.stdout.text() or parent.stderr.text():
            self.give_up("an import prints something")
        return None if self.why_not else Parent(channel, env)


def _is_plain(by: str, digests: dict[str, int]) -> bool:
    """It runs none of the user's code, and a package in it does not depend on what that does."""
    return by in ("top", "package") or (by == "bound" and not digests)
