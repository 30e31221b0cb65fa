"""What is known of a user's agent: from its file, and then from its clean run."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness_compare.agent_file import AgentFile, Commands, words_of
from harness_compare.agents.own import sources
from harness_compare.agents.own.folder import Folder
from harness_compare.results.plan import Plan, Wanted

_PHRASE = re.compile(r"[\w,.!?'-]+( [\w,.!?'-]+)+")


@dataclass
class Profile:
    file: AgentFile
    plan: Plan
    targets: list[list[str]]
    """By call, the functions or the request in which its runs are seen."""
    copies: dict[str, list[str]]
    """By the function of each effect, the other names that the folder has it under."""
    learning: bool = True
    """The clean run is still to fill in the rest."""
    asks: bool = False
    """It pauses by waiting for standard input."""
    pause_statuses: set[int] = field(default_factory=set)
    """Those with which its commands exit at a pause."""
    pause_words: dict[int | None, set[str]] = field(default_factory=dict)
    """By call, what they print there."""
    usual_alarms: set[str] = field(default_factory=set)
    """Words such as "error" that it prints when all is well."""
    prompts: set[str] = field(default_factory=set)
    questions: set[str] = field(default_factory=set)
    """The last lines that it prints before it waits for a message, and for a decision."""
    acting: set[str] = field(default_factory=set)
    """Tools that reached for the outside world, though the file gives them no effect."""
    passed_on: dict[int, dict[str, str]] = field(default_factory=dict)
    """By call, the arguments that reached its effect unchanged, each with its name there."""
    schemas: dict[int, dict[str, Any]] = field(default_factory=dict)
    """By call, that of its tool's parameters."""
    streamed_calls: set[int | None] = field(default_factory=set)
    """Those that the model made in a stream."""
    streams_answer: bool = False
    plain_answer: bool = False
    """The model's last reply was text, and no JSON, code or tool call."""
    watched_from_start: bool = False
    """Python had loaded our witness before the first model call."""
    effect_files: set[Path] = field(default_factory=set)
    """Those in which its effects' functions ran."""
    usually_unseen: set[str] = field(default_factory=set)
    """What the clean run ran that could have hidden an effect, and did not."""
    raised: dict[int, str] = field(default_factory=dict)
    """By call, what its effect's function raised."""
    modules: dict[str, str | None] = field(default_factory=dict)
    """The frameworks that it imported, with their versions."""
    refused: dict[str, None] = field(default_factory=dict)
    unlisted: dict[str, None] = field(default_factory=dict)
    """Its requests to the stand-in that change something, and are no call's effect."""

    @property
    def commands(self) -> Commands:
        return self.file.commands

    @property
    def gives_reason(self) -> bool:
        """A rejection carries words that can be looked for."""
        if self.asks:
            return "{reason}" in self.file.input.reject
        return "{reason}" in (self.commands.reject or "") or "reject" in self.plan.phrases


def from_file(file: AgentFile, folder: Folder) -> Profile:
    """A call with no effect is watched in the functions that have its tool's name."""
    namesakes = sources.namesakes(folder, (call.tool for call in file.calls if not call.effect))
    copies = sources.copies(folder, (call.function for call in file.calls if call.function))
    calls = [
        Wanted(tool=c.tool, arguments=c.arguments, gated=c.gated, effect=bool(c.effect))
        for c in file.calls
    ]
    phrases = {
        name: words[-1]
        for name in ("reject", "message")
        if "{reason}" not in (command := getattr(file.commands, name) or "")
        if (words := words_of(command)[1:]) and "-c" not in words and _PHRASE.fullmatch(words[-1])
    }
    targets = [[call.effect] if call.effect else namesakes[call.tool] for call in file.calls]
    plan = Plan(
        calls=tuple(calls),
        phrases=phrases,
        goes_on=bool(file.commands.message),
        fallback_model=file.fallback_model,
    )
    return Profile(file, plan, targets, copies)
