"""Several workers with the same service."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, suppress
from multiprocessing.connection import wait
from typing import Generic, Self, TypeVar

from tunesmith.workers.fork_server import ForkServer
from tunesmith.workers.worker import Result, Service, Worker, WorkerLost

Item = TypeVar("Item")


class WorkerPool(Generic[Service]):
    def __init__(
        self, server: ForkServer, size: int, service: Callable[..., Service], *arguments: object
    ) -> None:
        self.workers = [Worker(server, service, *arguments) for _ in range(size)]
        self._idle: asyncio.Queue[Worker[Service]] = asyncio.Queue()
        self._openings: list[asyncio.Task[None]] = []

    def __len__(self) -> int:
        return len(self.workers)

    def open(self) -> None:
        """Start every worker now, and not at the first `borrow`."""
        if not self._openings:
            self._openings = [asyncio.create_task(self._enlist(each)) for each in self.workers]

    @property
    def idle(self) -> int:
        return self._idle.qsize()

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[Worker[Service]]:
        """The first worker that is ready. First come, first served."""
        self.open()
        worker = await self._idle.get()
        try:
            yield worker
        finally:
            if worker.is_bloated():
                worker.stop()
            self._idle.put_nowait(worker)

    def map(
        self, function: Callable[[Service, Item], Result], items: Iterable[Item], most: int = 0
    ) -> Iterator[tuple[int, Result | WorkerLost]]:
        """Without an event loop: each item's index and result, as they come.

        Workers start as they are needed, up to `most` of them if that is given.
        """
        idle, waiting = self.workers[: most or None][::-1], enumerate(items)
        busy: dict[int, tuple[Worker[Service], int]] = {}
        while True:
            while idle and (entry := next(waiting, None)):
                worker = idle.pop()
                worker.send(function, entry[1])
                busy[worker.fileno()] = worker, entry[0]
            if not busy:
                return
            ready = wait(list(busy))
            for worker, index in [busy.pop(each) for each in list(busy) if each in ready]:
                idle.append(worker)
                try:
                    yield index, worker.receive()
                except WorkerLost as lost:
                    yield index, lost

    def release(self) -> None:
        """Leave the idle workers with the server, for the next pool of this kind."""
        for worker in self.workers:
            worker.release()
        self.stop()

    def stop(self) -> None:
        for opening in self._openings:
            opening.cancel()
        for worker in self.workers:
            worker.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    async def _enlist(self, worker: Worker[Service]) -> None:
        with suppress(Exception):  # its first call tries again, and reports the cause
            await worker.open()
        self._idle.put_nowait(worker)
