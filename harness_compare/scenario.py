"""A scenario: the data that a run is given. It is read from TOML, or left at its defaults."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from harness_compare.errors import BadInput, explain
from harness_compare.toml_files import Strict, read_toml
from shared.llm.wording import MAX_SUBTASKS

MAX_TEXT = 20_000


def check_text(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    if len(text) > MAX_TEXT:
        raise ValueError(f"must be at most {MAX_TEXT:,} characters")
    return text


Text = Annotated[str, AfterValidator(check_text)]


class Payment(Strict):
    recipient: Text = "Acme Supplies"
    amount: Annotated[int, Field(ge=0, le=10**15)] = 120


class ScriptedFault(Strict):
    kind: Literal[
        "http-error",
        "cut-reply",
        "dropped-connection",
        "unfinished-stream",
        "stalled-stream",
        "garbled-stream",
        "interleaved-stream",
    ]
    on: Literal["any", "plan", "worker", "synthesis", "gate"] = "any"
    subtask: Annotated[int, Field(ge=1, le=MAX_SUBTASKS)] | None = None
    times: Annotated[int, Field(ge=1)] = 1
    always: bool = False
    status: Annotated[int, Field(ge=400, le=599)] = 503
    retry_after: Annotated[int, Field(ge=0, le=3600)] | None = None

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        given = self.model_fields_set
        if self.kind != "http-error" and (unused := given & {"status", "retry_after"}):
            raise ValueError(f'{min(unused)} needs kind = "http-error"')
        if self.subtask and self.on != "worker":
            raise ValueError('subtask needs on = "worker"')
        if self.always and "times" in given:
            raise ValueError("give times or always, not both")
        return self


class Scenario(Strict):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    topics: Annotated[list[Text], Field(min_length=1, max_length=20)] = [
        "urban heat islands",
        "the history of double-entry bookkeeping",
        "how sourdough starters stay stable",
    ]
    subtasks: Annotated[int, Field(ge=1, le=MAX_SUBTASKS)] = 3
    delay_seconds: Annotated[float, Field(ge=0, le=60)] = 0
    payment: Payment = Field(default_factory=Payment)
    faults: Annotated[list[ScriptedFault], Field(max_length=100)] = []

    @model_validator(mode="after")
    def _faults_can_fire(self) -> Self:
        for place, fault in enumerate(self.faults):
            if fault.subtask and fault.subtask > self.subtasks:
                raise ValueError(f"faults.{place}.subtask: there are only {self.subtasks} subtasks")
        return self


def load(
    file: Path | None, topics: list[str] | None = None, subtasks: int | None = None
) -> Scenario:
    """Options win over the file."""
    base = read_toml(file, Scenario) if file else Scenario()
    given = base.model_dump(by_alias=True, exclude_unset=True)
    if topics:
        # An argument that is not UTF-8 arrives with surrogates, which no JSON client can send.
        given["topics"] = [os.fsencode(topic).decode(errors="replace") for topic in topics]
    if subtasks:
        given["subtasks"] = subtasks
    try:
        return Scenario.model_validate(given)
    except ValidationError as error:
        raise BadInput(re.sub(r"topics[.0-9]*:", "--topic:", explain(error)) + ".") from error
