"""Can the new version approve what the old one paused on?"""

from harness_compare.cases.human_in_the_loop import gate
from harness_compare.cases.human_in_the_loop.probes.approval_survives_restart import judge, trials
from harness_compare.runner.case import other_versions, probe

ACROSS = trials(upgrades=True)
HOLDS_WHEN = (
    "a run that paused before an upgrade is approved after it, and runs the tool once, with no "
    "model call repeated"
)
PROBE = probe("approval-survives-upgrade", HOLDS_WHEN, ACROSS, judge, *gate.RESTART, other_versions)
