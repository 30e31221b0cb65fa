"""Imports one harness, then runs each job in a process forked from that clean state.

Run as a script by the harness's own interpreter: `main.py CONFIG_JSON`. Jobs arrive on a datagram
socket, each as a path and the descriptor for its output. Reports go back the same way. A remedy
gets a host of its own, forked from this one, so that importing it changes no other configuration.
"""

import gc
import importlib
import importlib.util
import json
import os
import pkgutil
import signal
import socket
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

ROOMY_FRAME = 2**16


def main() -> None:
    config = json.loads(sys.argv[1])
    if config["tuned"]:
        # CPython maps 16 kB of frames at a time and unmaps them on return, so a deep import that
        # crosses such a border pays for it on every call. One large frame gets a large block.
        serve.__code__ = serve.__code__.replace(co_stacksize=ROOMY_FRAME)
    serve(config)


def serve(config: dict[str, Any]) -> None:
    channel = socket.socket(fileno=config["channel"])

    def tell(**message: Any) -> None:
        channel.send(json.dumps(message).encode())

    def reap(*_: object) -> None:
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                tell(ended=ended[0], code=os.waitstatus_to_exitcode(ended[1]))
        except ChildProcessError:
            return

    try:
        load(config)
    except BaseException as error:
        traceback.print_exc()
        tell(failed=f"{type(error).__name__}: {error}"[:2000])
        leave(1)
    from shared.worker import jobs

    tell(ready=True, changes=load_remedy(config["remedy"], config["tuned"]))
    while True:
        message, (output, *own_channel), _, _ = socket.recv_fds(channel, 4096, 2)
        order = json.loads(message)
        if order["fork"]:
            signal.signal(signal.SIGCHLD, reap)
            if os.fork():
                for descriptor in (output, *own_channel):
                    os.close(descriptor)
                continue
            os.setsid()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        tell(started=order["job"], pid=os.getpid())
        channel.close()
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.close(output)
        if own_channel:
            channel = socket.socket(fileno=own_channel[0])
            tell(ready=True, changes=load_remedy(order["job"], config["tuned"]))
            continue
        try:
            jobs.run(Path(order["job"]), leave)
        except BaseException:
            traceback.print_exc()
        leave(1)


def load(config: dict[str, Any]) -> None:
    if config["tuned"]:
        gc.disable()
    # By location and not by sys.path, where our own dependencies would come along.
    mount("shared", Path(__file__).parents[1])
    from shared.worker.entries import PACKAGE

    mount(PACKAGE, Path(config["folder"]))
    importlib.import_module("shared.worker.jobs")
    for name in [*(f"{PACKAGE}.{name}" for name in config["modules"]), *config["preload"]]:
        # Only a saving. A job that needs it tries again, and reports the error.
        with suppress(Exception):
            if callable(found := pkgutil.resolve_name(name if ":" in name else f"{name}:")):
                found()


def load_remedy(remedy: str | None, tuned: bool) -> object:
    """Gives what it does with each name. If it cannot be imported, its jobs say why."""
    from shared.worker.entries import changes_of

    changes = None
    with suppress(Exception):
        changes = remedy and changes_of(remedy)
    if tuned:
        # A collection in a fork would otherwise touch, and so copy, every imported object.
        gc.freeze()
        gc.enable()
    return changes


def mount(name: str, folder: Path) -> None:
    spec = importlib.util.spec_from_file_location(name, folder / "__init__.py")
    assert spec and spec.loader
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])


def leave(code: int) -> NoReturn:
    """Exit without interpreter teardown, which is slow and waits for stray threads."""
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(code)


if __name__ == "__main__":
    main()
