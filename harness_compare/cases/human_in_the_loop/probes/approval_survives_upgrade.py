"""Can the new version approve what the old one paused on?"""

from harness_compare.cases.human_in_the_loop import gate
from harness_compare.cases.human_in_the_loop.probes.approval_survives_restart import judge, trials
from harness_compare.runner.case import other_versions, probe

ACROSS = trials(upgrades=True)
HOLDS_WHEN = "paused before an upgrade and approved after it: one effect, no repeated call"
PROBE = probe("approval-survives-upgrade", HOLDS_WHEN, ACROSS, judge, *gate.RESTART, other_versions)
