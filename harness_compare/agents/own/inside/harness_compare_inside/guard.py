"""Keeps a Python process, and those that it starts, within what the trial allows."""

from __future__ import annotations

import errno
import os
import re
import sys
from collections.abc import MutableMapping
from contextlib import suppress
from typing import Any

from .link import ORDERS, report

_LOOPBACK = {"localhost", "127.0.0.1", "::1", "0.0.0.0", "::", ""}
# By event, the places of the paths that it changes, each with that of the folder it is relative to.
_CHANGES = {
    **dict.fromkeys(["open", "os.truncate", "sqlite3.connect"], ((0, None),)),
    **dict.fromkeys(["os.remove", "os.rmdir", "shutil.rmtree"], ((0, 1),)),
    **dict.fromkeys(["os.mkdir", "os.chmod"], ((0, 2),)),
    **dict.fromkeys(["os.chown", "os.utime"], ((0, 3),)),
    **dict.fromkeys(["os.rename", "os.link"], ((0, 2), (1, 3))),
    "os.symlink": ((1, 2),),
}
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_CODE = (".py", ".pyc", ".so", ".pth")
_INHERITED = {
    name: value
    for name, value in os.environ.items()
    if name.startswith("HARNESS_COMPARE_") or name.upper().endswith(("_PROXY", "PYCACHEPREFIX"))
}
_HIDDEN = tuple(f"{path}/" for path in ORDERS["hidden"])
_seen: set[object] = set()


def on_audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg"):
        _name_frameworks()
        _check_address(arguments[1])
    elif event == "socket.getaddrinfo" and ORDERS["reachable"] is not None:
        _check_host(arguments[0], arguments[1], looks_up=True)
    elif event == "socket.gethostbyname" and ORDERS["reachable"] is not None:
        _check_host(arguments[0], None, looks_up=True)
    elif event in ("subprocess.Popen", "os.exec", "os.posix_spawn"):
        _pass_on(arguments[-1])
    elif event == "os.system":
        _pass_on(None)
    elif ORDERS["copy"] and event in _CHANGES:
        _check_file(event, arguments)


def _pass_on(env: Any) -> None:
    """An MCP client gives its server a nearly empty environment."""
    env = os.environ if env is None else env
    if not isinstance(env, MutableMapping) or any(isinstance(name, bytes) for name in env):
        return
    env.update(_INHERITED)
    for name, gap in (("PYTHONPATH", os.pathsep), ("NODE_OPTIONS", " ")):
        ours = ORDERS["python_path" if name == "PYTHONPATH" else "node_options"]
        # In front, or a sitecustomize of the user's would be found first.
        if not (theirs := os.fsdecode(env.get(name, ""))).startswith(ours):
            env[name] = gap.join(filter(None, [ours, theirs]))


def _name_frameworks() -> None:
    for module, package in ORDERS["frameworks"].items():
        if module in sys.modules and module not in _seen:
            _seen.add(module)
            version = None
            with suppress(ImportError):
                from importlib import metadata

                version = metadata.version(package)
            report("imported", module=module, version=version)


def _check_address(address: Any) -> None:
    if isinstance(address, tuple):
        if ORDERS["reachable"] is not None:
            _check_host(*address[:2])
    elif isinstance(address, (str, bytes)) and os.fsdecode(address)[:1] not in ("", "\0"):
        path = os.path.realpath(os.fsdecode(address))
        # One that is older than the check is not the agent's own.
        foreign = os.path.exists(path) and os.stat(path).st_ctime < ORDERS["began"]
        if path in ORDERS["hidden"] or (foreign and path not in ORDERS["sockets"]):
            _refuse(path)


def _check_host(host: Any, port: Any, looks_up: bool = False) -> None:
    name = (os.fsdecode(host) if isinstance(host, (str, bytes)) else "").lower()
    name = "localhost" if name in _LOOPBACK else name
    ports = ORDERS["reachable"].get(name, ())
    if not (ports if looks_up else port in ports):
        _refuse(f"{f'[{name}]' if ':' in name else name}:{port or 443}")


def _refuse(address: str) -> None:
    report("blocked", address=address)
    raise ConnectionRefusedError(errno.ECONNREFUSED, f"harness-compare keeps it from {address}")


def _path(argument: object) -> str:
    return (
        os.path.realpath(os.fsdecode(argument))
        if isinstance(argument, (str, bytes, os.PathLike))
        else ""
    )


def _check_file(event: str, arguments: tuple[Any, ...]) -> None:
    for place, relative_to in _CHANGES[event]:
        given = arguments[place]
        if relative_to and arguments[relative_to : relative_to + 1] not in ((), (-1,), (None,)):
            continue  # Relative to an open folder, which is not the working one.
        if event == "sqlite3.connect" and str(given).startswith("file:"):
            given = str(given)[5:].partition("?")[0]
        if not (path := _path(given)) or path.startswith(ORDERS["scratch"]):
            continue
        secret = f"{path}/".startswith(_HIDDEN) or re.match(ORDERS["secret"], path.split("/")[-1])
        if secret and not os.path.isdir(path):
            raise FileNotFoundError(errno.ENOENT, "harness-compare hides it", path)
        within, folder = f"{path}/", ORDERS["folder"] + "/"
        holds_it = event in ("shutil.rmtree", "os.rename") and folder.startswith(within)
        if (event != "open" or arguments[2] & _WRITING) and (within.startswith(folder) or holds_it):
            raise PermissionError(errno.EROFS, "harness-compare keeps your folder as it is", path)


def prefer_the_copy() -> None:
    """An editable install names the original folder."""
    original = ORDERS["folder"]
    for place, entry in enumerate(sys.path):
        if f"{entry}/".startswith(f"{original}/") and "site-packages" not in entry:
            sys.path[place] = ORDERS["copy"] + entry[len(original) :]


def is_in_store(argument: object) -> bool:
    path = _path(argument)
    is_code = path.endswith(_CODE) or "/site-packages" in path
    return not is_code and path.startswith(tuple(ORDERS["store"]))
