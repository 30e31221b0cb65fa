"""What nearly every probe is written with."""

import asyncio
from typing import Any

from harness_compare.results import events
from harness_compare.results.history import History
from harness_compare.results.marks import noted
from harness_compare.results.rows import Finding
from harness_compare.runner.case import probe
from harness_compare.runner.trial import Trial
from shared import prompts

__all__ = [
    "ACCOUNT",
    "BALANCE_TASK",
    "Finding",
    "History",
    "Trial",
    "events",
    "never",
    "noted",
    "probe",
]

ACCOUNT = "operations"
BALANCE_TASK = prompts.balance_task(ACCOUNT)
"""One call of the free tool and then an answer: the smallest run that uses a tool."""


async def never(*_: object) -> Any:
    await asyncio.Future()
