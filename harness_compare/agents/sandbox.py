"""Starts a process with an allow-list of environment variables, never the user's own."""

import asyncio
import os
import pwd
import stat
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from harness_compare import janitor
from harness_compare.agents.logs import Log
from harness_compare.catalog.environments import Installation
from harness_compare.errors import Unmeasurable

QUIET = {
    "LANG": "C.UTF-8",
    "NO_COLOR": "1",
    "PYTHONUNBUFFERED": "1",
    "PYTHON_DOTENV_DISABLED": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "DO_NOT_TRACK": "1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    "HF_HUB_OFFLINE": "1",
}
"""For any agent: plain output, no telemetry, and no search for credentials."""
_FOR_HARNESSES = {
    "no_proxy": "*",
    "PYTHONHASHSEED": "0",
    "PYTHONNOUSERSITE": "1",
    "PYTHONSAFEPATH": "1",
    "PYTHONUTF8": "1",
}
# Some interpreters do not start without it.
_PASSED_ON = ("LD_LIBRARY_PATH",)


class User(NamedTuple):
    name: str
    uid: int
    gid: int


def unprivileged_user() -> User | None:
    """Who runs a program that refuses to run as root. None if we are not root ourselves."""
    if os.geteuid() != 0:
        return None
    try:
        entry = pwd.getpwnam("nobody")
    except KeyError:
        raise Unmeasurable("a service must not run as root, and there is no user nobody") from None
    return User(entry.pw_name, entry.pw_uid, entry.pw_gid)


def run_as(user: User | None) -> dict[str, Any]:
    """Arguments for `subprocess`."""
    return {"user": user.uid, "group": user.gid, "extra_groups": []} if user else {}


def hand_over(folder: Path, user: User) -> None:
    """Give away a folder that lies directly in the scratch folder.

    The user's group may then pass through the scratch folder, but not list it or write to it.
    """
    scratch = folder.parent
    try:
        for path in [*folder.rglob("*"), folder]:
            os.chown(path, user.uid, user.gid, follow_symlinks=False)
        os.chown(scratch, -1, user.gid)
        scratch.chmod(stat.S_IRWXU | stat.S_IXGRP)
    except OSError as error:
        raise Unmeasurable(f"{folder} cannot be given to {user.name}: {error.strerror}") from error


def passed_on(*more: str) -> dict[str, str]:
    return {name: os.environ[name] for name in (*_PASSED_ON, *more) if name in os.environ}


def variables(installation: Installation, home: Path) -> dict[str, str]:
    home.mkdir(parents=True, exist_ok=True)
    declared = installation.harness.manifest.env
    return {
        **passed_on(),
        **QUIET,
        **_FOR_HARNESSES,
        "PATH": f"{installation.environment.python.parent}{os.pathsep}{os.defpath}",
        "HOME": str(home),
        "TMPDIR": str(home),
        **{name: value.replace("{home}", str(home)) for name, value in declared.items()},
        **janitor.MARK,
    }


@cache
def one_certificate(scratch: Path) -> Path:
    """A bundle of authorities that loads at once. An empty one is refused."""
    import certifi

    first, end, _ = certifi.contents().partition("-----END CERTIFICATE-----\n")
    (bundle := scratch / "authorities.pem").write_text(first + end)
    return bundle


async def spawn(
    command: Iterable[str | Path],
    cwd: Path,
    env: dict[str, str],
    log: Log,
    *descriptors: int,
    user: User | None = None,
) -> asyncio.subprocess.Process:
    output = log.pipe()
    try:
        return await asyncio.create_subprocess_exec(
            *command,
            cwd=cwd,
            env=env,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=descriptors,
            start_new_session=True,
            **run_as(user),
        )
    finally:
        os.close(output)
