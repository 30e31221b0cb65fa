"""Can the new version approve what the pinned one paused on?"""

from functools import partial

from comparison.cases.case import RESTART, probe
from comparison.cases.probes.approval_survives_restart import judge, stimulus

PROBE = probe(
    "approval-survives-upgrade",
    "paused on the pinned version and approved on the one given: one effect, no repeated call",
    partial(stimulus, pause_on_pinned=True),
    judge,
    needs=(*RESTART, "other versions"),
)
