"""The environment variables of a harness process: an allow-list, never the user's own."""

import os
from pathlib import Path

from comparison import janitor
from comparison.harnesses.catalog import Harness
from comparison.harnesses.environments import Environment

_FOR_ALL = {
    "LANG": "C.UTF-8",
    "NO_COLOR": "1",
    "no_proxy": "*",
    "PYTHONHASHSEED": "0",
    "PYTHONNOUSERSITE": "1",
    "PYTHONSAFEPATH": "1",
    "PYTHONUNBUFFERED": "1",
    "PYTHONUTF8": "1",
    "PYTHON_DOTENV_DISABLED": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "DO_NOT_TRACK": "1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    "HF_HUB_OFFLINE": "1",
}
# Some interpreters do not start without it.
_PASSED_ON = ("LD_LIBRARY_PATH",)


def variables(harness: Harness, environment: Environment, home: Path) -> dict[str, str]:
    home.mkdir(parents=True, exist_ok=True)
    own = {name: value.replace("{home}", str(home)) for name, value in harness.manifest.env.items()}
    return {
        **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        **_FOR_ALL,
        "PATH": f"{environment.python.parent}{os.pathsep}{os.defpath}",
        "HOME": str(home),
        "TMPDIR": str(home),
        **own,
        **janitor.MARK,
    }
