"""Starts and stops the services of the engine that a harness runs on, for one trial.

Trials share none, since an engine hands its work to whichever process is connected.
"""

import asyncio
import secrets
import shutil
import socket
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from harness_compare import ROOT, janitor, places
from harness_compare.agents import ending, sandbox
from harness_compare.agents.logs import Log
from harness_compare.agents.ports import reserved_port
from harness_compare.catalog.engines import PLACEHOLDER, Engine, Service
from harness_compare.catalog.environments import Installation
from harness_compare.errors import Unmeasurable

HEALTHY_WITHIN_SECONDS = 60
COMMAND_SECONDS = 60
_POLL_SECONDS = 0.02


class _Started(NamedTuple):
    service: Service
    process: asyncio.subprocess.Process
    output: Log


class Services:
    def __init__(self, installation: Installation, folder: Path, log: Log) -> None:
        """`folder` is the trial's own, directly in the scratch folder."""
        self.engine = engine = installation.engine
        self.variables: dict[str, str] = {}
        """What tells a harness process where the services are."""
        self._installation, self._scratch = installation, folder.parent
        self._user = sandbox.unprivileged_user() if engine and engine.unprivileged else None
        # Another user's files lie beside the trial's folder, so that it can stay closed.
        self._data = Path(f"{folder}-services") if self._user else folder / "services"
        self._prepared = False
        self._set_up: list[Service] = []
        self._left_to_the_janitor: dict[str, Path] = {}
        self._log = log
        self._started: list[_Started] = []
        self._failure: str | None = None
        self._held = ExitStack()
        self._given = engine.given_ports() if engine else {}
        self._values = {
            "python": str(installation.environment.python),
            "harness": str(installation.harness.folder),
            "data": str(self._data),
            "trial": secrets.token_hex(4),
            "password": secrets.token_hex(16),
            "password_file": str(self._data / "password"),
            **{f"port.{name}": str(port) for name, port in self._given.items()},
        }

    @property
    def pids(self) -> list[int]:
        return [each.process.pid for each in self._started if each.process.returncode is None]

    @asynccontextmanager
    async def reserved(self) -> AsyncIterator[None]:
        """Spans the trial. It waits its turn at a user's engine, and fails if a service did."""
        with self._held:
            if self._given:
                await self._wait_for_turn()
            try:
                yield
            finally:
                await self.kill()
                await self._clean_up()
            if self._failure:
                raise Unmeasurable(self._failure)
            await self._check_users_engine()

    async def start(self) -> None:
        """Start those that are not running, and wait until they are healthy."""
        if self.engine is None:
            return
        await self._check_users_engine()
        self.variables = self._fill_all(self.engine.variables)
        if not self._started:
            self._prepare(self.engine)
            for service in self.engine.services:
                if service not in self._set_up:
                    if service.setup and (problem := await self._run(service, service.setup)):
                        raise Unmeasurable(f"the set-up of the service {service.name} {problem}")
                    self._set_up.append(service)
                    self._tell_the_janitor(service)
                output = Log()
                process = await self._spawn(service, service.command, output)
                self._started.append(_Started(service, process, output))
        await self._until_healthy()

    async def kill(self) -> None:
        """SIGKILL them all. What they keep on disk stays for the next `start`."""
        started, self._started = self._started, []
        died = [each for each in started if each.process.returncode is not None]
        await ending.kill_all([each.process for each in reversed(started)])
        for each in started:
            how = self._how_it_ended(each.service, await each.process.wait(), each.output)
            if each in died and not self._failure:
                self._failure = f"the service {each.service.name} {how}"

    def _prepare(self, engine: Engine) -> None:
        if self._prepared or not (engine.services or engine.files):
            return
        self._prepared = True
        self._data.mkdir(0o700)
        (password := Path(self._values["password_file"])).touch(0o600)
        password.write_text(self._values["password"])
        self._render_files(engine)
        if self._user:
            sandbox.hand_over(self._data, self._user)

    def _tell_the_janitor(self, service: Service) -> None:
        if service.cleanup:
            command, variables = self._spelled_out(service, service.cleanup)
            where = {"cwd": self._data, "env": variables, **sandbox.run_as(self._user)}
            order = janitor.clean_up_if_stopped(self._scratch, args=command, **where)
            self._left_to_the_janitor[service.name] = order

    async def _clean_up(self) -> None:
        for service in reversed(self._set_up):
            if service.cleanup:
                if problem := await self._run(service, service.cleanup):
                    failure = f"the clean-up of the service {service.name} {problem}"
                    self._failure = self._failure or failure
                self._left_to_the_janitor.pop(service.name).unlink()
        if self._prepared:
            # An empty database is tens of megabytes, and a run has hundreds of trials.
            await asyncio.to_thread(shutil.rmtree, self._data, ignore_errors=True)

    async def _run(self, service: Service, command: list[str], quiet: bool = False) -> str | None:
        """Run a command to its end, and say what went wrong, if anything did."""
        output = Log()
        process = await self._spawn(service, command, output)
        try:
            code = await asyncio.wait_for(process.wait(), COMMAND_SECONDS)
        except TimeoutError:
            return f"took over {COMMAND_SECONDS} s"
        finally:
            if process.returncode is None:
                await ending.interrupt(process)
            output.close()
        return self._how_it_ended(service, code, Log() if quiet else output) if code else None

    def _how_it_ended(self, service: Service, code: int, output: Log) -> str:
        """Copies its output to the trial's log, too."""
        lines = output.close().strip().splitlines()
        self._log.write("".join(f"[{service.name}] {line}\n" for line in lines).encode())
        return f"ended with exit status {code}" + (f": {lines[-1][-300:]}" if lines else "")

    def _spelled_out(self, service: Service, words: list[str]) -> tuple[list[str], dict[str, str]]:
        """One of its commands, and the variables to run it with."""
        assert self.engine
        helper = None if words[0] == service.command[0] else words[0]
        command = map(self._fill, [self.engine.locate(service, helper) or words[0], *words[1:]])
        variables = self._fill_all(service.env) | sandbox.variables(self._installation, self._data)
        return list(command), variables

    async def _spawn(
        self, service: Service, words: list[str], output: Log
    ) -> asyncio.subprocess.Process:
        command, variables = self._spelled_out(service, words)
        try:
            return await sandbox.spawn(command, self._data, variables, output, user=self._user)
        except OSError as error:
            output.close()
            who = f" as the user {self._user.name}" if self._user else ""
            problem = f"the service {service.name} cannot be started{who}: {error.strerror}"
            raise Unmeasurable(problem) from error

    async def _is_healthy(self, service: Service) -> bool:
        if isinstance(service.health, str):
            return await answers(self._fill(service.health))
        return not await self._run(service, service.health, quiet=True)

    async def _until_healthy(self) -> None:
        give_up = time.monotonic() + HEALTHY_WITHIN_SECONDS
        for service in [each.service for each in self._started]:
            while not await self._is_healthy(service):
                if len(self.pids) < len(self._started):
                    await self.kill()
                    raise Unmeasurable(self._failure)
                if time.monotonic() > give_up:
                    raise Unmeasurable(
                        f"the service {service.name} was not healthy "
                        f"within {HEALTHY_WITHIN_SECONDS} s"
                    )
                await asyncio.sleep(_POLL_SECONDS)

    async def _check_users_engine(self) -> None:
        if self.engine and self.engine.running:
            url = self._fill(self.engine.running.health)
            if not await answers(url):
                variables = " and ".join(self.engine.running.ports.values())
                raise Unmeasurable(
                    f"your {self.engine.name} is not healthy at {url}: "
                    f"start it, or unset {variables}"
                )

    async def _wait_for_turn(self) -> None:
        import filelock

        # A file, so that two runs of ours take turns too.
        path = places.cache() / f"engine-{min(self._given.values())}.lock"
        lock = filelock.FileLock(path, blocking=False)
        while True:
            with suppress(filelock.Timeout):
                self._held.enter_context(lock)
                return
            await asyncio.sleep(0.1)

    def _render_files(self, engine: Engine) -> None:
        if engine.files is None:
            return
        folders = [root / engine.files for root in (self._installation.harness.folder, ROOT)]
        source = next(filter(Path.is_dir, folders), None)
        if source is None:
            raise Unmeasurable(f"the folder {engine.files} of the {engine.name} engine is missing")
        for file in filter(Path.is_file, source.rglob("*")):
            copy = self._data / source.name / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            text = self._fill(file.read_text("utf-8", "surrogateescape"))
            copy.write_text(text, "utf-8", "surrogateescape")

    def _fill(self, template: str) -> str:
        for name in PLACEHOLDER.findall(template):
            if name not in self._values:
                self._values[name] = str(self._held.enter_context(reserved_port()))
        return PLACEHOLDER.sub(lambda found: self._values[found[1]], template)

    def _fill_all(self, templates: dict[str, str]) -> dict[str, str]:
        return {name: self._fill(template) for name, template in templates.items()}


async def answers(url: str, over: socket.socket | None = None) -> bool:
    import aiohttp

    try:
        connector = aiohttp.TCPConnector(socket_factory=(lambda _: over) if over else None)
        patience = aiohttp.ClientTimeout(total=5)
        async with (
            aiohttp.ClientSession(connector=connector, timeout=patience) as client,
            client.get(url, allow_redirects=False) as response,
        ):
            return 200 <= response.status < 300
    except (aiohttp.ClientError, TimeoutError):
        return False
