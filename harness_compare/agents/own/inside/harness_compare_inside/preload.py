"""Imports a command's packages ahead of it, and watches for what a fork would have otherwise."""

from __future__ import annotations

import importlib
import os
import random
import signal
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from .link import ORDERS, is_installed
from .values import digests, fields_of

_LISTING = ("os.listdir", "os.scandir")
_REACHING_OUT = ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname")
_STARTING = ("subprocess.Popen", "os.system", "os.fork", "os.posix_spawn")
_ARGUMENTS = ("argv", "orig_argv")
_READS_ARGUMENTS = "reads the command's arguments"


class Unforkable(Exception):
    """Says why."""


class _Spy:
    """Passes for a function, also in a module that has taken it over by name."""

    __slots__ = ("_function", "_tell")

    def __init__(self, function: Any, tell: Callable[..., object]) -> None:
        self._function, self._tell = function, tell

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        self._tell(*arguments[:1])
        return self._function(*arguments, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function, name)

    def __eq__(self, other: object) -> bool:
        return bool(self._function == other)

    def __hash__(self) -> int:
        return hash(self._function)


def _spied(arguments: list[str], tell: Callable[[], object]) -> list[str]:
    def telling(name: str) -> Any:
        def method(self: list[str], *given: object) -> object:
            if given != (0,):  # The program's name is the same for each command.
                tell()
            return getattr(list, name)(self, *given)

        return method

    names = ("__getitem__", "__iter__", "__len__", "__contains__", "__eq__", "copy", "index")
    spied: list[str] = type("argv", (list,), {name: telling(name) for name in names})(arguments)
    return spied


def _state_of(path: str, listed: bool) -> object:
    try:
        found = sys.modules["posix"].stat(path)
        if stat.S_ISDIR(found.st_mode):
            return sorted(os.listdir(path)) if listed else "folder"
    except (OSError, ValueError):
        return None
    # Each machine makes its own empty .env.
    return found.st_mode, found.st_size, found.st_size and found.st_mtime_ns


def surroundings() -> object:
    return dict(os.environ), os.getcwd(), list(sys.path)


def _descriptors() -> list[object]:
    found: list[object] = []
    for number in os.listdir("/proc/self/fd"):
        with suppress(OSError):
            found += [number, os.readlink(f"/proc/self/fd/{number}"), os.get_blocking(int(number))]
    return found


def _written() -> dict[str, object]:
    """Whatever code wrote it. The layers over the folder and /tmp are kept in /dev/shm."""
    walked = (each for top in (ORDERS["trial"], "/dev/shm") for each in os.walk(top))
    paths = (f"{root}/{name}" for root, folders, files in walked for name in folders + files)
    return {path: _state_of(path, listed=False) for path in paths}


def _held() -> dict[str, object]:
    """What a fork would lose, or share with the others."""
    with open("/proc/self/maps") as maps:
        shared = [line for line in maps if line.split()[1] == "rw-s"]
    timers = (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL, signal.ITIMER_PROF)
    return {
        "starts a thread": os.listdir("/proc/self/task"),
        "leaves a file open": _descriptors(),
        "maps shared memory": shared,
        "sets a timer": [signal.getitimer(timer) for timer in timers],
    }


@contextmanager
def _nothing_changing(in_depth: bool) -> Iterator[None]:
    """A late import comes when a package is first used, which not every command may get to."""
    before = surroundings()
    bound = {name: fields_of(module) for name, module in sys.modules.copy().items()}
    held = digests(bound, bound) if in_depth else {}
    yield
    if surroundings() != before:
        raise Unforkable("a late import changes the environment")
    for name, fields in bound.items():
        now = fields_of(sys.modules.get(name))
        for key in (key for key, was in fields.items() if now.get(key) is not was):
            # A proxy for a submodule gives way to it.
            is_submodule = now.get(key) is sys.modules.get(f"{name}.{key}", sys)
            if not is_submodule or callable(fields[key]):
                raise Unforkable(f"a late import changes {name}.{key}")
    for name, digest in digests(held, bound).items():
        if digest != held[name]:
            raise Unforkable(f"a late import changes what {name} holds")


class Preload:
    def __init__(self) -> None:
        self._files: dict[tuple[str, bool], object] = {}
        """How each one was when an import first looked at it, or listed it."""
        self._did: list[str] = []
        self._watching = False

    def changed_file(self) -> str | None:
        return next((key[0] for key, was in self._files.items() if _state_of(*key) != was), None)

    def load(self, noted: list[dict[str, Any]], compared: bool) -> None:
        """`noted` is what `imports.record` wrote in a fresh process."""
        sys.addaudithook(self._on_audit)
        written = _written()
        late = [n for n, each in enumerate(noted) if each["by"] == "package" and each["digests"]]
        first_late = late[0] if late else len(noted)
        for each in noted[:first_late]:
            self._import(each["module"], each["digests"] if compared else {})
        with _nothing_changing(compared):
            for each in noted[first_late:]:
                self._import(each["module"], each["digests"] if compared else {})
        if news := [path for path, now in _written().items() if written.get(path, ()) != now]:
            raise Unforkable(f"an import writes a file or a folder, {os.path.basename(news[-1])}")

    def _import(self, module: str, fresh: dict[str, int]) -> None:
        held, known = _held(), set(sys.modules)
        with self._watched(), suppress(ImportError):
            importlib.import_module(module)
        self._did += [what for what, now in _held().items() if now != held[what]]
        ours = digests(name for name in fresh if name in sys.modules and name not in known)
        if other := next((name for name in fresh if ours.get(name) != fresh[name]), None):
            self._did.append(f"leaves other values in {other} than a fresh process had")
        if self._did:
            raise Unforkable(f"importing {module} {', and '.join(dict.fromkeys(self._did))}")

    @contextmanager
    def _watched(self) -> Iterator[None]:
        def seeded(*_: object) -> None:
            self._note("seeds `random`")

        spies = [(os, name, self._look_at) for name in ("stat", "lstat", "access")]
        spies += [(random, name, seeded) for name in ("seed", "setstate")]  # type: ignore[misc]
        real = {(owner, name): getattr(owner, name) for owner, name, _ in spies}
        for owner, name, tell in spies:
            setattr(owner, name, _Spy(real[owner, name], tell))
        arguments = {name: vars(sys)[name] for name in _ARGUMENTS if name in vars(sys)}
        for name, words in arguments.items():
            vars(sys)[name] = _spied(words, lambda: self._note(_READS_ARGUMENTS))
        references, self._watching = [sys.getrefcount(vars(sys)[n]) for n in arguments], True
        try:
            yield
        finally:
            if [sys.getrefcount(vars(sys)[n]) for n in arguments] != references:
                self._note("keeps the command's arguments")
            self._watching = False
            vars(sys).update(arguments)
            for (owner, name), function in real.items():
                if isinstance(getattr(owner, name), _Spy):
                    setattr(owner, name, function)

    def _note(self, what: str) -> None:
        self._did += [what] * self._watching

    def _look_at(self, given: object = None, listed: bool = False) -> None:
        if not self._watching or not isinstance(given, (str, bytes, os.PathLike)):
            return
        path = os.path.abspath(os.fsdecode(given))
        steady = ("/proc/", "/sys/", "/dev/null", "/dev/urandom", sys.pycache_prefix or "/proc/")
        if path.startswith("/proc/") and path.endswith("/cmdline"):
            self._note(_READS_ARGUMENTS)
        elif not (is_installed(path) or path.startswith(steady)):
            self._watching = False
            self._files.setdefault((path, listed), _state_of(path, listed))
            self._watching = True

    def _on_audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._watching:
            return
        if event in ("open", "sqlite3.connect", "os.mkdir", "os.remove", "os.rename"):
            self._look_at(arguments[0])
        elif event in _LISTING:
            # A search for modules has no interest in the data that a command leaves.
            searches = "importlib" in sys._getframe(1).f_code.co_filename
            self._look_at(arguments[0] or ".", listed=not searches)
        elif event in _REACHING_OUT:
            self._note("uses the network")
        elif event in _STARTING:
            self._note("starts a process")
