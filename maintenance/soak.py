"""Repeat a comparison with every core busy: `python -m maintenance.soak RUNS FOLDER [OPTION...]`.

The options go to `compare.py`, and each run is kept in the folder. Two run at a time, and each
would fill the machine alone. It fails unless every run gives the same facts as the first.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from harness_compare import ROOT
from harness_compare.results import changes, saved
from harness_compare.results.document import Document


def measured(options: list[str], out: Path) -> Document:
    command = [sys.executable, str(ROOT / "compare.py"), *options, "--out", str(out)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    # A violation is an answer too, and so has only to be the same each time.
    if done.returncode not in (0, 1, 3):
        sys.exit(f"{done.stdout}\nThe run in {out} exited {done.returncode}.")
    return saved.load_all([str(out)])


def main() -> None:
    count, folder, *options = sys.argv[1:]
    folders = [Path(folder, str(number + 1)) for number in range(int(count))]
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(partial(measured, options), folders))
    faults = []
    for out, run in zip(folders, runs, strict=True):
        errors = [
            (row.harness, row.case, row.reason) for row in run.results if row.status == "error"
        ]
        faults += [f"{out}: {each}" for each in (*errors, *changes.between(runs[0], run))]
    if faults:
        sys.exit("\n".join(faults))
    print(f"{count} runs gave the same facts.")


if __name__ == "__main__":
    main()
