import subprocess

import pytest
from support import ROOT, SHIPPED, require

from comparison.running import sandbox


@pytest.mark.parametrize("name", ["deepagents", "openai-agents", "maf", "strands"])
def test_both_patterns_run_in_process(name, tmp_path):
    harness, environment = SHIPPED[name], require(name)
    done = subprocess.run(
        [environment.python, ROOT / "tests" / "in_process.py", harness.package],
        env={**sandbox.variables(harness, environment, tmp_path), "PYTHONPATH": str(ROOT)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert "both patterns ran" in done.stdout
