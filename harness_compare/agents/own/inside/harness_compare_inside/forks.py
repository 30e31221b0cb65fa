"""Stops Python just before a command's own code, imports its packages, and forks at each order.

A fork moves into its trial's namespaces and returns from here. So Python itself runs the script,
reports its errors, and ends the process.
"""

from __future__ import annotations

import array
import atexit
import ctypes
import gc
import json
import os
import runpy
import socket
import stat
import struct
import sys
import time
from contextlib import suppress
from types import FunctionType, GeneratorType
from typing import Any

from . import witness
from .imports import STARTS
from .link import ORDERS, is_installed, is_package, report
from .preload import Preload, Unforkable, surroundings

_CHANGES = ("os.putenv", "os.unsetenv", "os.chdir")
_ONLY_HANG_UP = ("httpx", "asyncio")
_CHANNEL = 3
_CAPABILITIES_VERSION = 0x20080522


class Forks:
    def __init__(self) -> None:
        self._preload = Preload()
        self._has_begun = False
        self._import_left_a_finalizer = False
        self._surroundings: object = None
        """Those that the imports saw. It is set only in a fork."""

    def on_audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._surroundings:
            if event == "socket.connect":
                self._compare()
            elif event in _CHANGES and _is_a_change(event, arguments):
                self._doubt("it changes its environment or working folder")
        elif event in STARTS and not self._has_begun:
            self._has_begun = True
            self._serve()
            atexit.register(self._before_exit)
            witness.announce()
            self._surroundings = surroundings()

    def _serve(self) -> None:
        """Returns only in a fork that has been told to go."""
        join = runpy.run_path(ORDERS["warden"])["join"]
        with socket.socket(fileno=_CHANNEL) as channel:
            channel.set_inheritable(False)
            self._load(channel)
            while True:
                descriptors = _receive(channel)
                if not (pid := os.fork()):
                    break
                for descriptor in descriptors:
                    os.close(descriptor)
                os.waitpid(pid, 0)
        try:
            ticket, machine, *streams = descriptors
            folder = os.getcwd()
            join(machine)
            _become_the_wardens_child()
            os.chdir(folder)
            self._take_over(ticket, streams)
        except BaseException:  # The ticket closes, and the command gets a fresh process.
            os._exit(1)

    def _load(self, channel: socket.socket) -> None:
        with channel.makefile("rb") as lines:
            order = json.loads(lines.readline())
        usual = gc.get_threshold()
        gc.set_threshold(10**6)
        try:
            self._preload.load(**order)
        except Exception as error:
            why = error if isinstance(error, Unforkable) else f"an early import raised {error!r}"
            channel.sendall(str(why).encode(errors="replace"))
            os._exit(1)
        self._import_left_a_finalizer = _has_a_finalizer()
        # A collection in a fork would otherwise touch, and so copy, every imported object.
        gc.freeze()
        gc.set_threshold(*usual)
        sys.stdout.flush()
        sys.stderr.flush()
        channel.sendall(b"\n")

    def _take_over(self, ticket: int, streams: list[int]) -> None:
        if self._preload.changed_file():
            os._exit(1)
        # A folder on the import path that was missing in the parent may be there in this trial.
        for missing in [path for path, finder in sys.path_importer_cache.items() if not finder]:
            del sys.path_importer_cache[missing]
        os.setsid()
        for place, stream in enumerate(streams):
            os.dup2(stream, place)
            os.close(stream)
        os.write(ticket, b"%d" % os.getpid())
        with open(ticket, "rb") as order:
            arguments = json.load(order)
        sys.argv += arguments
        getattr(sys, "orig_argv", []).extend(arguments)

    def _compare(self) -> None:
        if self._surroundings and surroundings() != self._surroundings:
            self._doubt("it changes its import path or environment")
        elif path := self._preload.changed_file():
            self._doubt(f"it changes {path}, which an import looks at")

    def _doubt(self, why: str) -> None:
        """In a fresh process, an import might have come after this."""
        if self._surroundings:
            self._surroundings = None
            with suppress(OSError):
                report("diverged", why=why)

    def _before_exit(self) -> None:
        self._compare()
        # What a package holds is flushed or finalized only if the package is collected too.
        writes = any(map(_is_written, os.listdir("/proc/self/fd")))
        if writes or self._import_left_a_finalizer or _has_a_finalizer():
            gc.unfreeze()


def _is_written(descriptor: str) -> bool:
    link = f"/proc/self/fd/{descriptor}"
    with suppress(OSError):
        is_stream = stat.S_IFMT(os.stat(link).st_mode) in (stat.S_IFREG, stat.S_IFIFO)
        return int(descriptor) > 2 and is_stream and bool(os.lstat(link).st_mode & stat.S_IWUSR)
    return False


def _has_a_finalizer() -> bool:
    """Among the objects that are not frozen. Every model client has one that only hangs up."""
    objects = gc.get_objects()
    for kind in set(map(type, objects)):
        bases = type.__getattribute__(kind, "__mro__")
        finalizes = any(type(vars(base).get("__del__")) is FunctionType for base in bases)
        if finalizes and not any(str(b.__module__).startswith(_ONLY_HANG_UP) for b in bases):
            return True
    # One that has yielded may have a `finally` to come.
    begun = [each.gi_code for each in objects if type(each) is GeneratorType and each.gi_frame]
    files = [code.co_filename for code in begun if code.co_name != "<genexpr>"]
    return any(is_package(file) or not is_installed(file) for file in files)


def _is_a_change(event: str, arguments: tuple[Any, ...]) -> bool:
    if event == "os.chdir":
        return isinstance(arguments[0], int) or os.path.realpath(arguments[0]) != os.getcwd()
    return os.environb.get(arguments[0]) != (arguments[1] if event == "os.putenv" else None)


def _receive(channel: socket.socket) -> list[int]:
    message, extras, _, _ = channel.recvmsg(1, socket.CMSG_SPACE(64))
    if not message:
        os._exit(0)
    return list(array.array("i", extras[0][2]))


def _become_the_wardens_child() -> None:
    """Only a child is in the joined namespace of processes, and only an orphan is the warden's."""
    if pid := os.fork():
        os.waitpid(pid, 0)
        os._exit(0)
    if os.fork():
        os._exit(0)
    while os.getppid() != 1:
        time.sleep(0.001)
    # Joining gave it every capability there, which starting a program would have taken away.
    header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITIES_VERSION, 0))
    if os.geteuid() and ctypes.CDLL(None).capset(header, bytes(24)):
        os._exit(1)
