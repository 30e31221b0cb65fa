"""Run mypy on harnesses, each against its own environment: `python -m maintenance.typecheck`."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from comparison.harnesses import catalog, environments
from comparison.places import ROOT
from comparison.running.slots import usable_cores


def passes(harness: catalog.Harness) -> bool:
    environment = environments.pinned(harness)
    if environment is None:
        print(f"{harness.name}: not installed")
        return False
    # run.py hands over to the engine, so it is checked with the engine.
    files = [str(file) for file in harness.folder.rglob("*.py") if file.name != "run.py"]
    command = [sys.executable, "-m", "mypy", "--python-executable", str(environment.python)]
    command += ["--cache-dir", f".mypy_cache/{harness.name}", *files]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    print(f"{harness.name}: {(done.stdout + done.stderr).strip()}", flush=True)
    return done.returncode == 0


def main() -> None:
    known = catalog.discover()
    with ThreadPoolExecutor(usable_cores()) as pool:
        outcomes = list(pool.map(passes, [known[name] for name in sys.argv[1:] or known]))
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
