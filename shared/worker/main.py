"""Imports one harness, then runs each job in a process forked from that clean state.

Run as a script by the harness's own interpreter: `main.py CONFIG_JSON`. Jobs arrive on a datagram
socket, each as a path and the descriptor for its output. Reports go back the same way.
"""

import gc
import importlib
import importlib.util
import json
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn


def main() -> None:
    config = json.loads(sys.argv[1])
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
        replaced = load(config)
    except BaseException as error:
        traceback.print_exc()
        tell(failed=f"{type(error).__name__}: {error}"[:2000])
        leave(1)
    from shared.worker import jobs

    tell(ready=True, replaced=replaced)
    while True:
        message, (output,), _, _ = socket.recv_fds(channel, 4096, 1)
        order = json.loads(message)
        if order["fork"]:
            signal.signal(signal.SIGCHLD, reap)
            if os.fork():
                os.close(output)
                continue
            os.setsid()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        tell(started=order["job"], pid=os.getpid())
        channel.close()
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.close(output)
        try:
            jobs.run(Path(order["job"]), leave)
        except BaseException:
            traceback.print_exc()
        leave(1)


def load(config: dict[str, Any]) -> dict[str, dict[str, bool]]:
    """Gives the names that each remedy replaces, with False for those that it takes away."""
    if config["tuned"]:
        gc.disable()
    # By location and not by sys.path, where our own dependencies would come along.
    mount("shared", Path(__file__).parents[1])
    from shared.worker.entries import PACKAGE, remedy_of

    mount(PACKAGE, Path(config["folder"]))
    importlib.import_module("shared.worker.jobs")
    for module in [*(f"{PACKAGE}.{name}" for name in config["modules"]), *config["preload"]]:
        # Only a saving. A job that needs the module imports it again, and reports the error.
        with suppress(Exception):
            importlib.import_module(module)
    replaced = {}
    for remedy in config["remedies"]:
        with suppress(Exception):
            replaced[remedy] = {k: v is not None for k, v in remedy_of(remedy)[1].items()}
    if config["tuned"]:
        # A collection in a fork would otherwise touch, and so copy, every imported object.
        gc.freeze()
        gc.enable()
    return replaced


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
