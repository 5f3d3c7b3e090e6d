"""Who may use the machine when: on a CPU device, compiling would disturb every timing."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class CpuExclusion:
    def __init__(self, alternate: bool) -> None:
        self.alternate = alternate
        self._device = asyncio.Lock()
        self._builds = 0
        self._quiet = asyncio.Event()
        self._quiet.set()

    @asynccontextmanager
    async def compiling(self) -> AsyncIterator[None]:
        if not self.alternate:
            yield
            return
        async with self._device:  # first come, first served, so measuring is never starved
            self._builds += 1
            self._quiet.clear()
        try:
            yield
        finally:
            self._builds -= 1
            if not self._builds:
                self._quiet.set()

    @asynccontextmanager
    async def measuring(self) -> AsyncIterator[None]:
        async with self._device:
            await self._quiet.wait()
            yield
