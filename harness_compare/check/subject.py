"""What is to be checked, from a file or a command line. Bad input is refused before any run."""

import ast
import os
import shlex
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

from harness_compare import places
from harness_compare.agent_file import AgentFile, fill, words_of
from harness_compare.agents.own import sources
from harness_compare.agents.own.folder import Folder
from harness_compare.cases import themes
from harness_compare.catalog import harnesses
from harness_compare.errors import BadInput, did_you_mean, pick
from harness_compare.toml_files import read_toml, validated

DEFAULT_FILE = "agent.toml"
_ONLY_IN_DECISIONS = {
    "{reason}": ("reject",),
    "{call}": ("approve", "reject", "edit"),
    "{arguments}": ("edit",),
}


@dataclass(frozen=True)
class Subject:
    file: AgentFile
    path: Path | None
    """None if it is given on the command line."""
    folder: Folder
    arguments: str
    """Those of `check` that name it again."""

    def refuse(self, key: str, cause: str) -> NoReturn:
        place = f"{self.path}: {key}" if self.path else {"calls": "--call"}.get(key.split(".")[0])
        raise BadInput(f"{place}: {cause}" if place else cause[0].upper() + cause[1:])


def load(
    words: list[str], is_command: bool, calls: list[str], env: list[str], allow: list[str]
) -> Subject:
    is_command = is_command or (len(words) > 1 and not words[0].endswith(".toml"))
    path = None if is_command else _file_in(words)
    base = read_toml(path, AgentFile) if path else AgentFile()
    if unnamed := next((each for each in env if "=" not in each), None):
        raise BadInput(f"--env takes NAME=VALUE, and {unnamed[:8]!r}… has no =.")
    variables = dict(each.split("=", 1) for each in env)
    given = base.model_dump(by_alias=True, exclude_unset=True)
    given["calls"] = [*given.get("calls", []), *({"tool": tool} for tool in calls)]
    given["env"], given["allow"] = base.env | variables, base.allow + allow
    if is_command:
        given["commands"] = {"start": shlex.join(words)}
    file = validated(path or "The command line", AgentFile, given)
    # A value may be a secret, and these arguments are saved with the results.
    again = [f'--env {shlex.quote(name)}="${name}"' for name in variables]
    again += [
        shlex.join(pair)
        for option, values in (("--call", calls), ("--allow", allow))
        for pair in ((option, v) for v in values)
    ]
    again.append(shlex.quote(places.for_results(path)) if path else f"-- {shlex.join(words)}")
    subject = Subject(file, path, Folder(path.parent if path else Path()), " ".join(again))
    _check_commands(subject)
    _check_calls(subject)
    return _with_known_names(subject)


def _file_in(words: list[str]) -> Path:
    if len(words) > 1:
        raise BadInput("Give one file, or a command after `--`.")
    if not words and not Path(DEFAULT_FILE).exists():
        raise BadInput(f"There is no {DEFAULT_FILE} here. Name one, or give a command after `--`.")
    path = Path(words[0] if words else DEFAULT_FILE)
    if path.suffix in (".py", ".js", ".mjs", ".ts", ".sh"):
        raise BadInput(f"{path} is no {DEFAULT_FILE}. Give its command after `--`.")
    return path / DEFAULT_FILE if path.is_dir() else path


def _check_commands(subject: Subject) -> None:
    file = subject.file
    if not file.commands.start:
        subject.refuse("commands.start", "it is missing. It is the command that begins a run.")
    commands = {f"commands.{name}": text for name, text in file.commands if text}
    commands |= {"service.command": file.service.command} if file.service else {}
    for key, command in commands.items():
        for placeholder, allowed in _ONLY_IN_DECISIONS.items():
            if placeholder in command and key.partition(".")[2] not in allowed:
                subject.refuse(key, f"{placeholder} is only for {', '.join(allowed)}.")
        program = words_of(command)[0]
        # `setup` may be what builds it.
        if not _is_found(program, subject) and not (
            "/" in program and file.commands.setup and key != "commands.setup"
        ):
            typed = key in ("commands.approve", "commands.reject") and len(words_of(command)) == 1
            hint = " A line to type goes under [input]." * typed
            subject.refuse(key, f"{program!r} is not found, or cannot be executed.{hint}")


def _is_found(program: str, subject: Subject) -> bool:
    search = subject.file.env.get("PATH", os.environ.get("PATH", os.defpath)).split(os.pathsep)
    folders = os.pathsep.join(str(subject.folder.path / each) for each in search)
    named = str(subject.folder.path / program) if "/" in program else program
    return fill(program, {"state": ""}) != program or bool(shutil.which(named, path=folders))


def _check_calls(subject: Subject) -> None:
    calls = subject.file.calls
    for place, call in enumerate(calls):
        if any(
            (each.tool, each.arguments) == (call.tool, call.arguments) for each in calls[:place]
        ):
            subject.refuse(f"calls.{place}", "it repeats an earlier call, so a repeat would pass.")
        if call.function:
            _check_function(subject, f"calls.{place}", call.function, call.key)
        elif call.effect and "{effects}" not in subject.file.model_dump_json():
            cause = 'nothing sends the agent to the stand-in. Under [env], add NAME = "{effects}".'
            subject.refuse(f"calls.{place}.effect", cause)


def _check_function(subject: Subject, key: str, effect: str, parameter: str | None) -> None:
    """One that is not in the folder may be installed, and the clean run will tell."""
    module, _, name = effect.partition(":")
    if (functions := sources.defined_in(subject.folder, module)) is None:
        return
    name = name.rpartition(".")[2]
    if not (meant := [function for function in functions if function.name == name]):
        hint = did_you_mean(name, [function.name for function in functions])
        subject.refuse(f"{key}.effect", f"{module} defines no function {name!r}.{hint}")
    taken = [n.arg for each in meant for n in ast.walk(each.args) if isinstance(n, ast.arg)]
    if parameter and parameter not in taken:
        cause = f"{name} has no parameter {parameter!r}.{did_you_mean(parameter, taken)}"
        subject.refuse(f"{key}.key", cause)


def _with_known_names(subject: Subject) -> Subject:
    file, key = subject.file, "accept"
    try:
        accept = themes.pick_probes(file.accept, themes.PROBES)
        key = "framework"
        framework = file.framework and pick(file.framework, harnesses.discover(), "framework")
    except BadInput as error:
        subject.refuse(key, str(error))
    return replace(subject, file=file.model_copy(update={"accept": accept, "framework": framework}))
