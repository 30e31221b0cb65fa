"""The environment of a user's agent: what finds its programs, and none of their keys."""

import json
import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from harness_compare import janitor
from harness_compare.agents import sandbox
from harness_compare.catalog import harnesses
from harness_compare.server import wires

INSIDE = Path(__file__).with_name("inside")
BLIND = re.compile(
    r"""python[\d.]*['"]?( +-[A-Za-z]+)*? +-[bBdOPqsuv]*[ISE]\w*|\benv +(-i?|-u *PYTHONPATH)(?= )"""
    r"""|(?<!\w)PYTHONPATH=(?!['"]?\$\{?PYTHONPATH)\S*"""
)
"""The ways to start a Python that does not load the code in there."""
_FINDS_PROGRAMS = """PATH PYTHONPATH PYTHONHOME VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION
    UV_PROJECT_ENVIRONMENT NODE_PATH JAVA_HOME CLASSPATH GOROOT DOTNET_ROOT GEM_HOME GEM_PATH
    DYLD_LIBRARY_PATH USER LOGNAME TZ""".split()  # noqa: SIM905
# These default to a place in the home folder, which the agent gets a new one of.
_AT_HOME = {
    "PYTHONUSERBASE": ".local",
    "UV_PYTHON_INSTALL_DIR": ".local/share/uv/python",
    "MISE_DATA_DIR": ".local/share/mise",
    "ASDF_DATA_DIR": ".asdf",
    "VOLTA_HOME": ".volta",
    "RUSTUP_HOME": ".rustup",
    "GOPATH": "go",
}
_OFFLINE = {
    "UV_OFFLINE": "1",
    "UV_NO_SYNC": "1",
    "UV_NO_ENV_FILE": "1",
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
    "GOTELEMETRY": "off",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}


@cache
def _opt_outs() -> dict[str, str]:
    """Those of every framework that we know, since the agent may use any."""
    return {k: v for each in harnesses.discover().values() for k, v in each.manifest.env.items()}


def for_agent(url: str, home: Path, bytecode: Path) -> dict[str, str]:
    return {
        **{name: str(Path.home() / place) for name, place in _AT_HOME.items()},
        **sandbox.passed_on(*_FINDS_PROGRAMS, *_AT_HOME),
        **sandbox.QUIET,
        **_OFFLINE,
        **{name: value.replace("{home}", str(home)) for name, value in _opt_outs().items()},
        **wires.variables(url, aliases=True),
        "HOME": str(home),
        "TMPDIR": str(home),
        # Nothing that it writes is kept, so each process would compile its packages again.
        "PYTHONPYCACHEPREFIX": str(bytecode),
    }


def through_proxy(proxy: str, allow: list[str]) -> dict[str, str]:
    """Without namespaces, this is all that reaches a program in another language."""
    direct = ",".join(
        ["127.0.0.1", "localhost", *(a.rpartition(":")[0] for a in allow if ":" in a)]
    )
    named = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": direct}
    return named | {name.upper(): value for name, value in named.items()}


def seeded(variables: dict[str, str], seed: int) -> dict[str, str]:
    """With a hash seed that we know, unless the user has chosen one."""
    ours = {"PYTHONHASHSEED": str(seed), "HARNESS_COMPARE_SEEDED": "1"}
    return variables if "PYTHONHASHSEED" in variables else variables | ours


def watched(variables: Mapping[str, str], orders: dict[str, Any]) -> dict[str, str]:
    """With the code in `inside/` loaded into each Python and Node process, and its orders."""
    preload = f"--require {json.dumps(str(INSIDE / 'preload.cjs'), ensure_ascii=False)}"
    orders = orders | {"python_path": str(INSIDE), "node_options": preload}
    return {
        **variables,
        "PYTHONPATH": os.pathsep.join(filter(None, [str(INSIDE), variables.get("PYTHONPATH")])),
        "NODE_OPTIONS": f"{preload} {variables.get('NODE_OPTIONS', '')}".strip(),
        "HARNESS_COMPARE_ORDERS": json.dumps(orders),
        **janitor.MARK,
    }
