"""The hosts of the configurations that share an import: the plain one's, and forks of it."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace

from harness_compare.agents.host import Host, Hosting
from harness_compare.agents.logs import Log
from harness_compare.catalog.environments import Installation
from harness_compare.runner.slots import Slots


def by_import(installations: Iterable[Installation], apart: bool) -> list[list[Installation]]:
    """The largest first, so that no long import is left running alone at the end.

    `apart`, none shares: one that is being timed must not have another importing beside it.
    """
    sharing: dict[object, list[Installation]] = {}
    for each in sorted(installations, key=lambda each: -len(each.environment.packages)):
        manifest = each.harness.manifest
        at_import = (each.harness.name * apart, *manifest.env.items(), *manifest.preload)
        sharing.setdefault((each.harness.folder, each.environment.folder, at_import), []).append(
            each
        )
    return list(sharing.values())


class SharedImport:
    def __init__(self, hosting: Hosting, cores: Slots, log: Log, stack: AsyncExitStack) -> None:
        """The first host lasts until `stack` is closed."""
        harness = replace(hosting.installation.harness, remedy=None)
        self._hosting = replace(
            hosting, installation=replace(hosting.installation, harness=harness)
        )
        self._cores, self._log, self._stack = cores, log, stack
        self._plain: asyncio.Task[Host] | None = None

    @asynccontextmanager
    async def host(self, hosting: Hosting) -> AsyncIterator[Host]:
        self._plain = self._plain or asyncio.create_task(self._start(self._hosting, self._stack))
        plain = await self._plain
        if not hosting.installation.harness.remedy:
            yield plain
            return
        async with AsyncExitStack() as own:
            yield await self._start(hosting, own, plain if plain.can_fork else None)

    async def _start(
        self, hosting: Hosting, stack: AsyncExitStack, plain: Host | None = None
    ) -> Host:
        async with self._cores.taken():
            return await stack.enter_async_context(hosting.started(self._log, plain))
