"""What all events share, and their form in a saved history."""

import json
from typing import ClassVar

from pydantic import BaseModel, ConfigDict

KINDS: dict[str, type["Event"]] = {}


class Event(BaseModel):
    model_config = ConfigDict(defer_build=True)
    kind: ClassVar[str]
    n: int = 0
    """Its place in the case. The recording sets this, the seconds and the trial."""
    t: float = 0
    trial: str = ""

    # No event validates an assignment, and Pydantic's way round costs 5% of a model call.
    __setattr__ = object.__setattr__

    def __init_subclass__(cls, kind: str = "") -> None:
        if kind:
            cls.kind, KINDS[kind] = kind, cls


def to_json(event: Event, **labels: object) -> str:
    return json.dumps({"kind": event.kind, **labels, **event.model_dump()}, ensure_ascii=False)


def from_json(line: str) -> Event:
    fields = json.loads(line)
    return KINDS[fields["kind"]].model_validate(fields)
