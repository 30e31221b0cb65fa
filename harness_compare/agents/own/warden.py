"""The first process of a trial's machine: it shuts the machine off, then starts and kills in it.

Run as a script with the standard library alone: `warden.py CHANNEL`. Each order is one line of
JSON, perhaps with descriptors, and gets one such reply. A user's Python, from 3.8, takes `join`.
"""

from __future__ import annotations

import ctypes
import json
import os
import select
import signal
import socket
import struct
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

_NEW_USER, _NEW_NET, _NEW_PID = 0x10000000, 0x40000000, 0x20000000
_NAMESPACES = _NEW_NET | _NEW_PID | 0x00020000 | 0x08000000  # And mounts, and System V IPC.
_BIND, _RECURSIVE, _PRIVATE = 1 << 12, 1 << 14, 1 << 18
_PIDFD_OPEN, _MOUNT_SETATTR, _AT_CWD, _AT_RECURSIVE = 434, 442, -100, 0x8000
_PARENT_DEATH_SIGNAL, _SUBREAPER, _NO_NEW_PRIVILEGES = 1, 36, 38
_LANDLOCK_CREATE, _LANDLOCK_ADD, _LANDLOCK_ENFORCE = 444, 445, 446
_EVERY_CHANGE, _CONNECT_TCP = 0x7FF2, 2
_LAYERS = "/dev/shm/.harness-compare"
_libc = ctypes.CDLL(None, use_errno=True)


def _checked(result: int, what: str) -> None:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{what}: {os.strerror(ctypes.get_errno())}")


def _mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    texts = [*map(os.fsencode, (source, target, kind))]
    _checked(_libc.mount(*texts, ctypes.c_ulong(flags), options.encode()), f"mounting {target}")


def _set_read_only(path: str, read_only: bool) -> None:
    change = struct.pack("4Q", read_only, not read_only, 0, 0)
    arguments = (_AT_CWD, os.fsencode(path), _AT_RECURSIVE * read_only, change, len(change))
    _checked(_libc.syscall(_MOUNT_SETATTR, *arguments), "making files read-only")


def _throwaway(source: str, target: str) -> None:
    """Lays a layer in memory over a folder, which then takes writes and never keeps them."""
    upper, work = (f"{_LAYERS}/{source.rpartition('/')[2]}{part}" for part in "uw")
    for folder in (upper, work):
        os.makedirs(folder)
    os.chmod(upper, os.stat(source).st_mode | 0o700)
    options = f"lowerdir={source},upperdir={upper},workdir={work}"
    os.makedirs(target, exist_ok=True)
    _mount("overlay", target, "overlay", 0, options + ",userxattr" * bool(os.geteuid()))


def join(machine: int, kinds: int = _NAMESPACES) -> None:
    """Enters the namespaces of the warden with this handle. Its users may be ours already."""
    if _libc.setns(machine, kinds | _NEW_USER) < 0:
        _checked(_libc.setns(machine, kinds), "joining namespaces")
    os.close(machine)


def _go_on_as_a_child() -> None:
    if os.fork():
        os.closerange(3, 1024)
        os._exit(os.waitstatus_to_exitcode(os.wait()[1]) & 0xFF)
    _libc.prctl(_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def _enter_namespaces() -> None:
    user, group = os.geteuid(), os.getegid()
    # Root needs no user namespace, and in one would lose its rights to other users' files.
    if user or _libc.unshare(_NAMESPACES) < 0:
        _checked(_libc.unshare(_NAMESPACES | _NEW_USER), "making namespaces")
        same = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, text in same.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    _go_on_as_a_child()


def isolate(
    folder: str | None,
    mounts: list[str],
    writable: dict[str, str],
    emptied: list[str],
    replaced: dict[str, str],
) -> None:
    """`mounts` are those that a layer would cover.

    `writable` and `replaced` have what to put in each path's place. A replaced folder is emptied.
    """
    _enter_namespaces()
    _mount("", "/", flags=_RECURSIVE | _PRIVATE)
    temporary = [path for path in ("/tmp", "/var/tmp") if os.path.isdir(path)]
    before = {
        path: f"/proc/self/fd/{os.open(path, os.O_PATH)}"
        for path in filter(None, [folder, *mounts, *writable.values(), *temporary])
    }
    _set_read_only("/", True)
    _mount("proc", "/proc", "proc")
    _mount("tmpfs", "/dev/shm", "tmpfs", options="size=2g")
    for path in sorted(filter(None, {*temporary, *mounts, folder})):
        try:
            _throwaway(before[path], path)
        except OSError:
            if path == folder:
                raise
            # It stays read-only, and TMPDIR is elsewhere.
            _mount(before[path], path, flags=_BIND | _RECURSIVE)
    for path, source in writable.items():
        if not os.path.exists(path):  # It was in /dev/shm.
            os.makedirs(path)
        _mount(before[source], path, flags=_BIND)
        _set_read_only(path, False)
    for path, substitute in replaced.items():
        if os.path.isdir(path):
            _mount("tmpfs", path, "tmpfs")
        elif os.path.exists(path):
            with suppress(FileNotFoundError):
                _mount(substitute, path, flags=_BIND)
    for path in emptied:
        try:
            os.unlink(path)
            os.close(os.open(path, os.O_CREAT, 0o600))
        except FileNotFoundError:
            pass
        except OSError:  # It is a mount, or another user's.
            _mount(os.devnull, path, flags=_BIND)


def confine(writable: list[str], ports: list[int]) -> None:
    """With Landlock, which needs no privilege and knows ports from Linux 6.7."""
    handled = struct.pack("2Q", _EVERY_CHANGE, _CONNECT_TCP)
    _checked(rules := _libc.syscall(_LANDLOCK_CREATE, handled, len(handled), 0), "Landlock")
    for path in writable:
        beneath = struct.pack("=Qi", _EVERY_CHANGE, os.open(path, os.O_PATH))
        _checked(_libc.syscall(_LANDLOCK_ADD, rules, 1, beneath, 0), "Landlock")
    for port in ports:
        rule = struct.pack("2Q", _CONNECT_TCP, port)
        _checked(_libc.syscall(_LANDLOCK_ADD, rules, 2, rule, 0), "Landlock")
    _libc.prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    _checked(_libc.syscall(_LANDLOCK_ENFORCE, rules, 0), "Landlock")


def _children() -> list[int]:
    """On Linux, where orphans become ours."""
    found = []
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as status:
            if int(status.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(name))
    return found


def _become(
    words: list[str], cwd: str, env: dict[str, str], limits: dict[str, Any], streams: list[int]
) -> NoReturn:
    try:
        os.setsid()
        if limits:
            confine(**limits)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        for place, stream in enumerate(streams):
            os.set_inheritable(os.dup2(stream, place), True)
        os.chdir(cwd)
        os.execvpe(words[0], words, env)
    except OSError as error:
        os.write(2, os.fsencode(f"{words[0]} cannot be run: {error.strerror}\n"))
    finally:
        os._exit(127)


class Warden:
    def __init__(self, channel: socket.socket) -> None:
        self.channel = channel
        self.isolated = False
        self.status_pipes: dict[int, int] = {}

    def serve(self) -> None:
        woken, waker = os.pipe()
        os.set_blocking(waker, False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
        while True:
            ready = select.select([self.channel.fileno(), woken], [], [])[0]
            if woken in ready:
                os.read(woken, 4096)
                self.reap(os.WNOHANG)
            if self.channel.fileno() in ready:
                self.obey(*self.receive())

    def receive(self) -> tuple[dict[str, Any], list[int]]:
        line, descriptors, _, _ = socket.recv_fds(self.channel, 2**16, 5)
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        while not line.endswith(b"\n"):
            if not (more := self.channel.recv(2**16)):
                sys.exit()
            line += more
        return json.loads(line), descriptors

    def reply(self, descriptors: Sequence[int] = (), **fields: object) -> None:
        socket.send_fds(self.channel, [json.dumps(fields).encode() + b"\n"], descriptors)

    def obey(self, order: dict[str, Any], descriptors: list[int]) -> None:
        try:
            if "socket" in order:
                with socket.socket(*order["socket"]) as made:
                    return self.reply([made.fileno()])
            if "start" in order or "adopt" in order:
                *streams, status = descriptors
                if not (pid := order.get("adopt") or os.fork()):
                    _become(streams=streams, **order["start"])
                self.status_pipes[pid] = status
                for stream in streams:
                    os.close(stream)
            elif "confine" in order:
                confine(**order["confine"])
            else:
                self.kill()
            self.reply()
        except OSError as error:
            self.reply(error=error.strerror)

    def kill(self) -> None:
        # Only as the first process of our own namespace does -1 mean "this machine's".
        if self.isolated and os.getpid() == 1:
            with suppress(ProcessLookupError):
                os.kill(-1, signal.SIGKILL)
            return self.reap(0)
        for pid in self.status_pipes:
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
        # A daemon has left its group, and its children are ours once it has died.
        while children := _children():
            for pid in children:
                os.kill(pid, signal.SIGKILL)
            for pid in children:
                self.tell(*os.waitpid(pid, 0))

    def reap(self, options: int) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, options))[0]:
                self.tell(*ended)

    def tell(self, pid: int, status: int) -> None:
        if pipe := self.status_pipes.pop(pid, None):
            with suppress(BrokenPipeError):
                os.write(pipe, b"%d" % os.waitstatus_to_exitcode(status))
            os.close(pipe)


def main() -> None:
    # The copy has a number that is low enough for `select`, and is not inherited.
    with socket.socket(fileno=int(sys.argv[1])) as given:
        warden = Warden(given.dup())
    try:
        walls, within = warden.receive()
        if within:  # A process can join only a namespace of processes that lies within its own.
            join(within[0], _NEW_PID)
            _go_on_as_a_child()
        if walls:
            isolate(**walls)
            warden.isolated = True
        elif sys.platform == "linux":
            # A process that daemonises stays our descendant.
            _libc.prctl(_SUBREAPER, 1)
    except OSError as error:
        return warden.reply(error=error.strerror)
    warden.reply([handle] if walls and (handle := _libc.syscall(_PIDFD_OPEN, 1, 0)) >= 0 else [])
    try:
        warden.serve()
    finally:
        warden.kill()


if __name__ == "__main__":
    main()
