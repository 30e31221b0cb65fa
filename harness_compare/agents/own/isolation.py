"""How far this system can shut a user's agent off, and the walls that do so."""

import asyncio
import os
import re
import socket
import stat
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil

from harness_compare.agents.logs import Log
from harness_compare.agents.own import machine, network
from harness_compare.agents.own.folder import Folder
from harness_compare.errors import Unmeasurable

_FULL = (
    "It ran in namespaces of its own: in any language, it could connect only to our server, its "
    "own service and what is allowed, and all that it wrote was thrown away. It could read your "
    "files, but for .env files in or above its folder and the usual credentials in your home."
)
_CONFINED = (
    "This system gives no namespaces ({}). Commands run in a copy of the folder with an empty "
    ".env. In any language, they can change no file outside the trial, and connect by TCP only to "
    "the port numbers of our server, their service and what is allowed. Hosts and Unix sockets are "
    "checked only in Python and Node, UDP only in Python, and only Python is kept from reading "
    "your .env and credentials by their full paths."
)
_PARTIAL = (
    "This system gives no namespaces ({}). Commands run in a copy of the folder with an empty "
    ".env. Connections are refused in Python and Node, but for Node's UDP. Native libraries and "
    "other programs are kept from other machines only if they obey HTTP_PROXY and HTTPS_PROXY, and "
    "not from this one. Only Python is kept from writing to the original folder and from reading "
    "your .env and credentials by their full paths. What is written elsewhere, as in /tmp, stays."
)
# The C library asks these unbidden, so a call to one says nothing of the agent.
_SYSTEM_SOCKET = re.compile(r"/(systemd|nscd|sss|dbus|avahi-daemon)/|^/dev/")
# Decoys for the decoys of other trials would soon leave no room for the user's sockets.
_DECOY = re.compile(r"/harness-compare-\w+/\w+/s\d+$")
_MAX_DECOYS = 32


@dataclass(frozen=True)
class Isolation:
    folder: Folder
    scratch: Path
    allow: list[str]
    lacking: str | None = None
    """Why there are no namespaces."""
    overlaid: bool = True
    """The folder is at its own path, under a throwaway layer. Else each trial gets a copy."""
    confined: bool = False
    """There are no namespaces, but Landlock limits what each command writes and connects to."""

    @property
    def words(self) -> str:
        if not self.lacking:
            return _FULL
        return (_CONFINED if self.confined else _PARTIAL).format(self.lacking)

    @property
    def allowed_sockets(self) -> set[str]:
        return {os.path.realpath(path) for path in self.allow if path.startswith("/")}

    def foreign_sockets(self) -> list[str]:
        return [] if self.lacking else sorted(_sockets() - self.allowed_sockets)

    def seen_as(self, root: Path) -> Path:
        """A trial's own folder. It has the same path in each, where the system can do that."""
        return root if self.lacking else self.scratch / "trial"

    @property
    def bytecode(self) -> Path:
        return self.scratch / "bytecode"

    def prepare(self, root: Path) -> dict[Path, Path]:
        """Makes the folders that a trial may write to, and gives them by their paths there."""
        for folder in (self.bytecode, self.seen_as(root), root / "state", root / "home"):
            folder.mkdir(parents=True, exist_ok=True)
        return {root: root, self.seen_as(root): root, self.bytecode: self.bytecode}

    def walls(
        self,
        writable: Mapping[Path, Path],
        sockets: Iterable[str] = (),
        substitutes: Mapping[str, str] = {},
    ) -> dict[str, Any] | None:
        """Each of `sockets` is hidden. `substitutes` has what to put in a path's place."""
        if self.lacking:
            return None
        folder, secrets = self.folder, [str(path) for path in self.folder.secrets]
        layered = ("/tmp/", "/var/tmp/", *[f"{folder.path}/"] * self.overlaid)
        hidden = [*map(str, folder.secrets_outside), *sockets]
        hidden += [] if self.overlaid else secrets
        return {
            "folder": str(folder.path) if self.overlaid else None,
            "mounts": [p for p in _mounts() if p.startswith(layered) and os.access(p, os.F_OK)],
            "writable": {str(path): str(source) for path, source in writable.items()}
            | {path: path for path in self.allowed_sockets if _is_socket(path)},
            "emptied": secrets if self.overlaid else [],
            "replaced": {
                **dict.fromkeys(hidden, self._file("")),
                **substitutes,
                **{path: self._file(text) for path, text in network.FILES.items()},
            },
        }

    def _file(self, text: str) -> str:
        if not (path := self.scratch / f"file-{len(text)}").exists():
            path.write_text(text)
        return str(path)


def _is_socket(path: str) -> bool:
    with suppress(OSError):
        return stat.S_ISSOCK(Path(path).stat().st_mode)
    return False


def _mounts() -> set[str]:
    lines = Path("/proc/self/mounts").read_bytes().splitlines()
    escape = re.compile(rb"\\([0-7]{3})")
    return {os.fsdecode(escape.sub(lambda m: bytes([int(m[1], 8)]), s.split()[1])) for s in lines}


def _sockets() -> set[str]:
    """A Unix socket with a path can be reached from any network namespace."""
    lines = Path("/proc/net/unix").read_text(errors="surrogateescape").splitlines()
    paths = {line.split(None, 7)[-1] for line in lines}
    # That list lacks one that was given to our container, as Docker's or a database's often is.
    paths |= {*_mounts(), *map(str, [*Path("/run").glob("*"), *Path("/run").glob("*/*")])}
    return {os.path.realpath(path) for path in paths if path.startswith("/") and _is_socket(path)}


def lay_decoys(
    sockets: list[str], within: Path, on_call: Callable[[str], None], held: ExitStack
) -> dict[str, str]:
    """Sockets that hang up, by the one that each stands for. They see a call in any language."""

    def hang_up(decoy: socket.socket, path: str) -> None:
        on_call(path)
        with suppress(OSError):
            decoy.accept()[0].close()

    laid, loop = {}, asyncio.get_running_loop()
    telling = [p for p in sockets if not (_SYSTEM_SOCKET.search(p) or _DECOY.search(p))]
    for number, path in enumerate(telling[:_MAX_DECOYS]):
        decoy = held.enter_context(socket.socket(socket.AF_UNIX))
        with suppress(OSError):  # Its path may be too long.
            decoy.bind(place := str(within / f"s{number}"))
            decoy.listen()
            decoy.setblocking(False)
            loop.add_reader(decoy, hang_up, decoy, path)
            held.callback(loop.remove_reader, decoy)
            laid[path] = place
    return laid


async def best(folder: Folder, scratch: Path, allow: list[str]) -> Isolation:
    wanted, why = Isolation(folder, scratch, allow), "they are Linux's"
    for tried in (wanted, replace(wanted, overlaid=False)) if psutil.LINUX else ():
        raw = [socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_TCP]
        if not (why := await _failure(tried, {"socket": raw})):
            return tried
    shared = replace(wanted, lacking=why, overlaid=False)
    if psutil.LINUX and not await _failure(shared, {"confine": {"writable": [], "ports": []}}):
        return replace(shared, confined=True)
    return shared


async def _failure(tried: Isolation, order: object) -> str:
    """Why a machine of this kind cannot obey, if it cannot."""
    log = Log()
    try:
        async with machine.running(
            tried.walls({tried.scratch: tried.scratch}), tried.scratch, log
        ) as trial:
            for descriptor in await trial.order(order):
                os.close(descriptor)
    except Unmeasurable as error:
        return str(error).removeprefix("the sandbox failed: ")
    finally:
        log.close()
    return ""
