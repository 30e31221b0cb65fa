"""The engines that a manifest can name: services that its harness runs on."""

import glob
import os
import re
import shutil
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from harness_compare.errors import Unavailable, Unmeasurable
from harness_compare.toml_files import Strict

CHOICE = "HARNESS_COMPARE_ENGINE"
"""Set to an engine's name, it rules the others out."""

PLACEHOLDER = re.compile(r"\{(python|harness|data|trial|password|password_file|port\.\w+)\}")
"""The harness's interpreter and folder, the services' working folder, a word that is unique to
the trial, its random password, a private file that holds that, and a free loopback port for each
name."""


def _template(text: str) -> str:
    if unknown := re.search(r"\{[\w.]+\}", PLACEHOLDER.sub("", text)):
        raise ValueError(f"unknown placeholder {unknown[0]}")
    return text


def _health_url(text: str) -> str:
    if not re.match(r"http://127\.0\.0\.1:\{port\.\w+\}/", text):
        raise ValueError("it must start with http://127.0.0.1:{port.NAME}/")
    return text


def _command(words: list[str]) -> list[str]:
    if not words:
        raise ValueError("it names no program")
    if any("{password}" in word for word in words):
        raise ValueError("every user can read a command line: use {password_file} or env")
    return words


def _by_number(folder: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"[0-9]+", folder)]


Template = Annotated[str, AfterValidator(_template)]
HealthUrl = Annotated[Template, AfterValidator(_health_url)]
Command = Annotated[list[Template], AfterValidator(_command)]


class Service(Strict):
    name: str
    command: Command
    """A program that is given by name is looked for on PATH, then in the engine's `folders`."""
    env: dict[str, Template] = {}
    health: HealthUrl | Command
    """Once the service is ready, the address answers with a 2xx, or the command succeeds."""
    setup: Command | None = None
    """Runs once in a trial, before the service first starts."""
    cleanup: Command | None = None
    """Runs after the trial's last SIGKILL, to free what the service held outside `{data}`."""

    @property
    def helpers(self) -> list[str]:
        """The programs of its other commands. They are looked for beside its own first."""
        commands = (self.setup, self.health, self.cleanup)
        return list(dict.fromkeys(each[0] for each in commands if isinstance(each, list)))


class Running(Strict):
    """An engine that the user has started. It is never stopped, and serves one trial at a time."""

    ports: dict[str, str]
    """For each port's name, the variable in which the user gives its number."""
    health: HealthUrl


class Engine(Strict):
    name: str
    real: bool = True
    """False for a stand-in, from which no timing or durability result is taken."""
    note: str | None = None
    """Shown with its results. A stand-in says here how to get the real engine."""
    install: str | None = None
    """The command that installs its programs. With one, a machine without them skips it."""
    variables: dict[str, Template] = {}
    """What tells a harness process where the services are."""
    services: list[Service] = []
    folders: list[str] = []
    """Of those that match a `*`, the one with the highest number comes first."""
    unprivileged: bool = False
    """If we are root, its commands run as the user nobody."""
    files: str | None = None
    """A folder in the harness's or in the project's. It is copied into `{data}`, with its
    placeholders filled in."""
    running: Running | None = None

    @property
    def service_names(self) -> list[str]:
        """The processes that we start for it: none for an engine that the user runs."""
        return [service.name for service in self.services]

    def given_ports(self) -> dict[str, int]:
        """The user's ports by name, or nothing if the user has given none."""
        variables = self.running.ports if self.running else {}
        given = {name: os.environ.get(variable, "") for name, variable in variables.items()}
        if not any(given.values()):
            return {}
        for name, text in given.items():
            if not re.fullmatch(r"[0-9]{1,5}", text) or not 0 < int(text) < 2**16:
                raise Unmeasurable(
                    f"{variables[name]} must be a port number, and is {text or 'not set'}"
                )
        return {name: int(text) for name, text in given.items()}

    def locate(self, service: Service, helper: str | None = None) -> str | None:
        """The service's own program, or one of its helpers."""
        program = helper or service.command[0]
        if PLACEHOLDER.search(program):
            return program
        folders = os.get_exec_path()
        for pattern in map(os.path.expanduser, self.folders):
            folders += sorted(glob.glob(pattern), key=_by_number, reverse=True)  # noqa: PTH207
        if helper and (own := self.locate(service)) and not PLACEHOLDER.search(own):
            # A machine may have several releases, and one cannot read another's data.
            folders.insert(0, str(Path(own).resolve().parent))
        found = shutil.which(program, path=os.pathsep.join(folders))
        return found and str(Path(found).absolute())

    def lacks(self, service: Service) -> str | None:
        """The first of its programs that this machine does not have."""
        if not self.locate(service):
            return service.command[0]
        return next((each for each in service.helpers if not self.locate(service, each)), None)


def choose(engines: list[Engine]) -> Engine | None:
    """The first engine that this machine has. If it then fails, no other takes its place."""
    if not engines:
        return None
    wanted = os.environ.get(CHOICE)
    candidates = [engine for engine in engines if not wanted or engine.name == wanted]
    if not candidates and len(engines) == 1:
        # The choice is meant for a harness that has one.
        candidates = engines
    if not candidates:
        known = " or ".join(dict.fromkeys(engine.name for engine in engines))
        raise Unmeasurable(f"{CHOICE} must be {known}, and is {wanted}")
    lacks, partly_there = "", ""
    for engine in candidates:
        missing = list(filter(None, map(engine.lacks, engine.services)))
        if engine.running and not engine.given_ports():
            missing = list(engine.running.ports.values())
        if not missing:
            note = " ".join(filter(None, [engine.note, partly_there]))
            return engine.model_copy(update={"note": note or None})
        lacks = f"{engine.name} engine lacks {' and '.join(missing)}"
        if len(missing) < len(engine.services):
            partly_there = f"Here the {lacks}."
    if command := candidates[-1].install:
        raise Unavailable(f"the {lacks}: run `{command}`")
    raise Unmeasurable(f"the {lacks}")
