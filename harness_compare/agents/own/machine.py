"""A trial's machine, from the outside: its warden, and the commands that run in it."""

import asyncio
import io
import json
import os
import shlex
import socket
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

import psutil

from harness_compare import janitor
from harness_compare.agents import sandbox
from harness_compare.agents.activity import family, linux_threads
from harness_compare.agents.logs import Log
from harness_compare.errors import Unmeasurable

WARDEN = Path(__file__).with_name("warden.py")


async def readable(descriptor: int) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(descriptor)


class Command:
    def __init__(self, log: Log) -> None:
        self.stdout, self.stderr = Log(copy_to=log), Log(copy_to=log)
        self._answered: list[str] = []
        reader, writer = os.pipe()
        status, told = os.pipe()
        self.stdin = io.FileIO(writer, "wb")
        os.set_blocking(writer, False)
        self.theirs = [reader, self.stdout.pipe(), self.stderr.pipe(), told]
        self.exit_code = asyncio.create_task(self._wait(io.FileIO(status)))

    @property
    def has_prompted(self) -> bool:
        """Since it was last answered, it has printed a line that it has not ended."""
        return any(
            text[-1:] not in ("", "\n") and text not in self._answered for text in self._printed()
        )

    def _printed(self) -> list[str]:
        return [self.stdout.text(), self.stderr.text()]

    def type(self, line: str) -> None:
        self._answered = self._printed()
        with suppress(BrokenPipeError):
            self.stdin.write(f"{line}\n".encode())

    @property
    def last_words(self) -> str:
        """The words that most likely say why it failed."""
        lines = (self.stderr.text().strip() or self.stdout.text().strip()).splitlines()
        errors = [n for n, line in enumerate(lines) if "Error" in line.partition(" ")[0]]
        if not errors:
            # `curl` names only the status, and prints the service's own words as its output.
            body = [line for line in self.stdout.text().splitlines()[-1:] if "rror" in line]
            return " ".join(dict.fromkeys(lines[-1:] + body)).strip()[:400] or "it printed nothing"
        # An error's message may go on for several lines, up to a gap or a stack.
        first, *rest = lines[errors[-1] :]
        more = takewhile(lambda line: line.strip() and not line.lstrip().startswith("at "), rest)
        return " ".join(" ".join([first, *more]).split())[:400]

    def hand_over(self) -> list[int]:
        """Its ends of the pipes, for the caller to close."""
        theirs, self.theirs = self.theirs, []
        return theirs

    def close(self) -> None:
        self.exit_code.cancel()
        for descriptor in self.hand_over():
            os.close(descriptor)
        for stream in (self.stdin, self.stdout, self.stderr):
            stream.close()

    async def _wait(self, status: io.FileIO) -> int:
        with status:
            await readable(status.fileno())
            return int(status.read(16) or -9)


Fork = Callable[["Machine", Command], Awaitable[bool]]
"""Starts a command in a quicker way, if it can."""


class Machine:
    def __init__(self, pid: int, channel: socket.socket, wardens: int, log: Log) -> None:
        """The warden is one more process for each namespace of processes that it enters."""
        self.pid, self.isolated, self._wardens = pid, wardens > 1, wardens
        self.handle = -1
        """By which its namespaces are joined."""
        self._channel, self._log = channel, log
        self._turn = asyncio.Lock()
        self._commands: list[Command] = []

    @property
    def inmates(self) -> list[psutil.Process]:
        # The quick way to tell that there is none. The other reads every process of the system.
        if self.isolated and sum(1 for _ in linux_threads(self.pid)) == self._wardens:
            return []
        return family([self.pid])[self._wardens :]

    async def start(
        self,
        words: list[str],
        cwd: Path,
        env: dict[str, str],
        limits: dict[str, Any] | None,
        fork: Fork | None = None,
        channel: int | None = None,
    ) -> Command:
        """`limits` are the arguments of `warden.confine`. `channel` becomes its descriptor 3."""
        # One with a channel is ours, and has no place in the log of the user's commands.
        log = Log() if channel else self._log
        log.write(os.fsencode(f"$ {shlex.join(words)}\n"))
        self._commands.append(command := Command(log))
        start = {"words": words, "cwd": str(cwd), "env": env, "limits": limits}
        if channel:
            command.theirs.insert(3, channel)
        if not (fork and await fork(self, command)):
            await self.order({"start": start}, command.hand_over())
        return command

    async def new_socket(self, family: int, kind: int, protocol: int = 0) -> socket.socket:
        """One that is on the machine's own network."""
        (descriptor,) = await self.order({"socket": [family, kind, protocol]})
        made = socket.socket(fileno=descriptor)
        made.set_inheritable(False)
        made.setblocking(False)
        return made

    async def kill(self) -> None:
        await self.order({"kill": True})
        while not self.isolated and (left := self.inmates):
            for process in left:
                with suppress(psutil.Error):
                    process.kill()
            await asyncio.sleep(0.005)
        self.close()

    def close(self) -> None:
        while self._commands:
            self._commands.pop().close()

    async def order(self, order: object, descriptors: Sequence[int] = ()) -> list[int]:
        """It closes the descriptors. A cancel must not leave the reply for the next order."""
        exchange = asyncio.ensure_future(self._exchange(order, descriptors))
        exchange.add_done_callback(lambda done: done.cancelled() or done.exception())
        return await asyncio.shield(exchange)

    async def _exchange(self, order: object, descriptors: Sequence[int]) -> list[int]:
        async with self._turn:
            try:
                socket.send_fds(self._channel, [b" "], descriptors)
                self._channel.sendall(json.dumps(order).encode() + b"\n")
                await readable(self._channel.fileno())
                line, received, _, _ = socket.recv_fds(self._channel, 2**16, 1)
            except OSError:
                line = b""
            finally:
                for descriptor in descriptors:
                    os.close(descriptor)
        if error := json.loads(line).get("error") if line else "its first process has died":
            raise Unmeasurable(f"the sandbox failed: {error}")
        return received


@asynccontextmanager
async def running(
    walls: dict[str, Any] | None, scratch: Path, log: Log, within: Machine | None = None
) -> AsyncIterator[Machine]:
    """`walls` are the arguments of `warden.isolate`. With none, it shares this system."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            command = (sys.executable, "-I", "-S", WARDEN, str(theirs.fileno()))
            variables = sandbox.passed_on() | janitor.MARK
            warden = await sandbox.spawn(command, scratch, variables, log, theirs.fileno())
        machine = Machine(warden.pid, ours, 1 + bool(walls) + bool(within), log)
        handles = []
        try:
            handles = await machine.order(walls, [os.dup(within.handle)] if within else [])
            machine.handle = handles[0] if handles else -1
            yield machine
        finally:
            for handle in handles:
                os.close(handle)
            janitor.kill_tree(warden.pid)
            machine.close()
            await warden.wait()
