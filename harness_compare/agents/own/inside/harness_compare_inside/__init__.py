"""What runs inside the Python processes of a user's agent. It needs only the standard library."""

import os
import sys

from . import guard, witness
from .link import ORDERS, SERVES_FORKS, report


def install() -> None:
    sys.addaudithook(guard.on_audit)
    if SERVES_FORKS:
        from .forks import Forks

        sys.addaudithook(Forks().on_audit)
    elif ORDERS["record"] and not os.path.exists(ORDERS["record"]):
        from . import imports

        imports.record(ORDERS["record"])
    # Its hook comes after those, since it may run the script.
    witness.install(ORDERS["functions"])
    if ORDERS["store"]:
        _keep_in_step()
    if ORDERS["copy"]:
        guard.prefer_the_copy()


def _keep_in_step() -> None:
    scope = {"__name__": "touches"}
    with open(ORDERS["touches"], "rb") as source:
        exec(source.read(), scope)
    scope["report_touches"](guard.is_in_store, lambda: report("touched"))  # type: ignore[operator]
