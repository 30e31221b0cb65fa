"""Builds environments from pins."""

import asyncio
import json
import platform
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name

from harness_compare import places
from harness_compare.catalog import environments, requirements
from harness_compare.catalog.environments import Environment
from harness_compare.catalog.harnesses import Harness
from harness_compare.catalog.requirements import Line
from harness_compare.catalog.uv_commands import uv
from harness_compare.catalog.versions import Versions, resolve
from harness_compare.errors import Unavailable, Unmeasurable

_SIDE_BY_SIDE = 4


class Installer:
    def __init__(self, scratch: Path, announce: Callable[[str], None]) -> None:
        self._scratch = scratch
        self._announce = announce
        self._turns = asyncio.Semaphore(_SIDE_BY_SIDE)
        self._claims = ExitStack()
        self._refreshing: dict[Path, asyncio.Future[Environment]] = {}
        self._resolving: dict[tuple[Path, Versions], asyncio.Future[Path]] = {}
        self.sources: set[Path] = set()
        """The local requirements met so far, also by installs that failed."""

    def close(self) -> None:
        """Let other commands have the environments that hold changeable code."""
        self._claims.close()

    async def ensure(
        self, harness: Harness, versions: Versions | None = None, *, again: bool = False
    ) -> Environment:
        """The harness's environment, built first if it is missing, unfinished or damaged."""
        try:
            pins = harness.pins
            self._note_sources(harness, versions)
            if versions:
                python = await self._interpreter(harness)
                if (key := (pins, versions)) not in self._resolving:
                    resolving = resolve(harness, versions, python, self._scratch)
                    self._resolving[key] = asyncio.ensure_future(resolving)
                pins = await self._resolving[key]
            lines, folder = requirements.read(pins), environments.folder_for(harness, pins)
            self.sources.update(line.path for line in lines if line.path)
            if any(line.changeable for line in lines):
                # Once for a harness and the remedies that share its requirements.
                if folder not in self._refreshing:
                    build = self._build(harness, lines, self._claim(folder), again)
                    self._refreshing[folder] = asyncio.ensure_future(build)
                return await self._refreshing[folder]
            if not again and (finished := environments.open_finished(harness, folder)):
                return finished
            from filelock import AsyncFileLock

            folder.parent.mkdir(parents=True, exist_ok=True)
            async with AsyncFileLock(environments.lock_path(folder), run_in_executor=False):
                if not again and (finished := environments.open_finished(harness, folder)):
                    return finished
                return await self._build(harness, lines, folder, again)
        except OSError as error:
            raise Unmeasurable(
                f"cannot install into the cache: {error.strerror}. "
                "HARNESS_COMPARE_CACHE can name another folder"
            ) from error
        except Unmeasurable as error:
            raise Unmeasurable(f"install failed: {error}") from error

    async def ensure_each(
        self, harnesses: list[Harness], versions: Versions, again: bool
    ) -> list[object]:
        """For each harness, its environment or why it has none."""
        builds = (self.ensure(h, versions.applied_to(h, harnesses), again=again) for h in harnesses)
        return [*await asyncio.gather(*builds, return_exceptions=True)]

    def _note_sources(self, harness: Harness, versions: Versions | None) -> None:
        if versions:
            files = filter(Path.is_file, (harness.inputs, harness.pins))
            lines = [*versions.lines, *(line for f in files for line in requirements.read(f))]
            self.sources.update(line.path for line in lines if line.path)

    def _claim(self, folder: Path) -> Path:
        """Each command installs changeable code anew, which must not happen under another's feet.

        So it keeps the folder to itself until it ends. If that is taken, it gets a throwaway one.
        """
        from filelock import FileLock, Timeout

        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._claims.enter_context(FileLock(environments.lock_path(folder), blocking=False))
        except Timeout:
            return Path(tempfile.mkdtemp(dir=self._scratch))
        return folder

    async def _build(
        self, harness: Harness, lines: list[Line], folder: Path, again: bool
    ) -> Environment:
        reused = None if again else environments.open_finished(harness, folder)
        async with self._turns:
            if reused:
                self._announce(f"Refreshing {harness.name}")
            version = reused.python_version if reused else await self._create(harness, folder)
            (folder / environments.READY).unlink(missing_ok=True)
            await self._fill(folder, lines, again)
        sites = list(map(str, environments.site_packages(folder)))
        found = {canonicalize_name(d.name): d.version for d in metadata.distributions(path=sites)}
        packages: dict[str, str] = dict(sorted(found.items()))
        ready = {"python_version": version, "packages": packages}
        (folder / environments.READY).write_text(json.dumps(ready))
        if not reused:
            self._announce(f"Installed {harness.name}")
        return Environment(folder, version, packages)

    async def _create(self, harness: Harness, folder: Path) -> str:
        """An empty environment. Gives its Python's version."""
        python, size = await self._interpreter(harness), environments.download_megabytes(harness)
        self._announce(
            f"Installing {harness.name}" + f" (up to {size} MB to download)" * bool(size)
        )
        await asyncio.to_thread(environments.remove, folder)
        await uv("venv", "--no-project", "--python", python, folder, cwd=self._scratch)
        if python == sys.executable:
            return platform.python_version()
        version = await self._find_python("--show-version", folder)
        if not environments.suits(harness, version):
            raise Unmeasurable(f"it needs Python {harness.manifest.python}, and got {version}")
        return version

    async def _fill(self, folder: Path, lines: list[Line], again: bool) -> None:
        fixed = [line for line in lines if not line.changeable]
        (folder / "pins.txt").write_text(requirements.as_text(fixed), "utf-8")
        options = (
            *("--python", str(folder), "--compile-bytecode", "--exclude-newer", "false"),
            # uv links files from its own cache, so damage to them may have reached it too.
            *(["--no-cache"] if again else []),
        )
        if fixed or environments.count_distributions(folder):
            sync = ("pip", "sync", folder / "pins.txt", "--allow-empty-requirements")
            await uv(*sync, *options, cwd=self._scratch)
        for line in lines:
            if line.changeable:
                work = Path(tempfile.mkdtemp(dir=self._scratch))
                (work / "wanted.txt").write_text(line.text, "utf-8")
                # setuptools would reuse the package's own build/, with files that are long deleted.
                (work / "setuptools.cfg").write_text(f"[build]\nbuild_base = {work}/build\n")
                await uv(
                    *("pip", "install", "-r", "wanted.txt", "--no-deps", "--reinstall", *options),
                    cwd=work,
                    quiet=True,
                    DIST_EXTRA_CONFIG=str(work / "setuptools.cfg"),
                )

    async def _interpreter(self, harness: Harness) -> str:
        if environments.suits(harness, platform.python_version()):
            return sys.executable
        wanted = harness.manifest.python
        try:
            return await self._find_python("--system", wanted)
        except Unmeasurable as error:
            raise Unavailable(
                f"needs Python {wanted}, and uv finds none: run `uv python install '{wanted}'`"
            ) from error

    async def _find_python(self, *query: str | Path) -> str:
        found = await uv("python", "find", "--no-project", *query, cwd=self._scratch, quiet=False)
        return found.strip()


def uninstall(name: str) -> int:
    """Remove all of a harness's environments, and say how many there were."""
    from filelock import FileLock

    folders = environments.folders_of(name)
    try:
        for folder in folders:
            with FileLock(environments.lock_path(folder)):
                environments.remove(folder)
    except OSError as error:
        raise Unmeasurable(f"Cannot change {places.cache()}: {error.strerror}.") from error
    return len(folders)
