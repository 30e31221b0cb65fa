"""A first `agent.toml`, from a command and the tools that it offered."""

import re
from typing import Any

import tomli_w

from harness_compare.agent_file import MAX_CALLS, fill
from harness_compare.agents.own import sources
from harness_compare.check.subject import Subject
from harness_compare.server.script import example_arguments, takes_the_answer
from shared.llm.conversation import BadRequest, Tool

_READS = re.compile(r"(get|list|look_?up|search|find|read|fetch|check|show|describe)(?![a-z])")
_HANDS_OFF = re.compile(r"(transfer|handoff)_to_(\w*agent\w*)$", re.IGNORECASE)
_HEAD = """schema = 1

[commands]  # {{id}} names the conversation
{start}# approve = "..."  # if it exits at a pause; one that asks is typed y or n
# reject = "... {{reason}}"
# edit = "... {{arguments}}"  # approves with changed arguments, given as JSON
# recover = "..."  # after a crash; the default is start again
# message = "... 'Any news?'"  # a new message in the same conversation

[env]  # {{state}} is a folder that survives a kill, {{effects}} an HTTP stand-in
{env}
# The model asks for these in order, and the real tools run. Give them
# arguments that work, and delete those that you do not want called."""


def write(subject: Subject, tools: list[Tool]) -> str:
    file, tools = subject.file, [tool for tool in tools if not takes_the_answer(tool)]
    # Any other value may be a secret, and this text is saved with the results.
    ours = dict.fromkeys(("state", "effects", "model", "id", "port"), "")
    env = {name: value if fill(value, ours) != value else "" for name, value in file.env.items()}
    note = "# Fill in the empty values, which were left out since they may be secrets.\n"
    variables = note * (env != file.env) + tomli_w.dumps(env)
    head = _HEAD.format(start=tomli_w.dumps({"start": file.commands.start}), env=variables)
    functions = sources.namesakes(subject.folder, (tool.name.split("__")[-1] for tool in tools))
    named = {call.tool for call in file.calls}
    tables = [
        _table(tool, functions[tool.name.split("__")[-1]], named) for tool in tools[:MAX_CALLS]
    ]
    return "\n\n".join([head, *tables]) + "\n"


def _table(tool: Tool, functions: list[str], named: set[str]) -> str:
    lines = ["[[calls]]", f"tool = {_value(tool.name)}"]
    try:
        lines.append(f"arguments = {_value(example_arguments(tool))}")
    except BadRequest:
        lines.append("arguments = {}  # its schema could not be filled")
    if tool.name in named or _READS.match(tool.name.split("__")[-1]):
        return "\n".join(lines)
    if _HANDS_OFF.match(tool.name) and not functions:
        note = "A hand-off: list it, and then the calls of the agent that takes over."
        return "\n".join(f"# {line}" for line in [note, *lines])
    lines.append("# gated = true  # if it waits for approval")
    if len(functions) == 1:
        return "\n".join([*lines, f"effect = {_value(functions[0])}  # delete if it only reads"])
    # With no effect it would count as harmless, so whether it is must be the user's to say.
    if functions:
        others = f"or another of the {len(functions)} of that name"
        lines.append(f"effect = {_value(functions[0])}  # {others}; delete if it only reads")
    else:
        lines.append('effect = "POST /path"  # or "module:function"; delete if it only reads')
    return "\n".join(line if line.startswith("#") else f"# {line}" for line in lines)


def _value(value: Any) -> str:
    """On one line, which tomli-w does not do for tables."""
    if isinstance(value, dict):
        pairs = [f"{_key(key)} = {_value(each)}" for key, each in value.items() if each is not None]
        return f"{{ {', '.join(pairs)} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(_value(each) for each in value if each is not None)}]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").rstrip("\n")


def _key(key: str) -> str:
    return tomli_w.dumps({key: 0}).removesuffix(" = 0\n")
