"""The engines that a manifest can name: services that its harness runs on."""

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

PLACEHOLDER = re.compile(r"\{(python|harness|data|trial|port\.\w+)\}")
"""The harness's interpreter and folder, the services' working folder, a word that is unique to
the trial, and a free loopback port for each name."""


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
    return words


Template = Annotated[str, AfterValidator(_template)]
HealthUrl = Annotated[Template, AfterValidator(_health_url)]


class Service(Strict):
    name: str
    command: Annotated[list[Template], AfterValidator(_command)]
    """A program that is given by name is looked for on PATH, then in the engine's `folders`."""
    env: dict[str, Template] = {}
    health: HealthUrl
    """Answers with a 2xx once the service is ready."""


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

    def locate(self, service: Service) -> str | None:
        program = service.command[0]
        if PLACEHOLDER.search(program):
            return program
        folders = [*os.get_exec_path(), *map(os.path.expanduser, self.folders)]
        found = shutil.which(program, path=os.pathsep.join(folders))
        return found and str(Path(found).absolute())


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
        missing = [s.command[0] for s in engine.services if not engine.locate(s)]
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
