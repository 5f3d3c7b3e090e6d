"""Replaceable processes that hold a device, so that no kernel can take the coordinator down."""

import asyncio
import multiprocessing
import os
import resource
import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar
from uuid import uuid4

import psutil

from tunesmith.devices.slots import Slot
from tunesmith.errors import DeviceError, TunesmithError
from tunesmith.storage.results import Status
from tunesmith.workers.fork_server import PROCESSES

Service = TypeVar("Service")
Reply = TypeVar("Reply")
Arguments = ParamSpec("Arguments")

_OPENING_SECONDS = 120
_LEAK_BYTES = 1 << 27


class WorkerLost(Exception):
    """The process ended in the middle of a call."""

    def __init__(self, exit_code: int | None, last_words: str) -> None:
        code = exit_code or 0
        timed_out = code == -signal.SIGALRM
        self.status: Status = "timeout" if timed_out else "crash"
        self.killed_from_outside = code in (-signal.SIGKILL, -signal.SIGTERM)
        cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        super().__init__("past its deadline" if timed_out else f"{cause}\n{last_words}".strip())


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """End this process if the block takes longer. Nothing gentler stops a running kernel."""
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def die_with_parent() -> None:
    """For the coordinator: after `kill -9` on Snakemake, nobody else would stop it."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class Worker(Generic[Service]):
    """Calls the methods of a service that lives in another process, one at a time."""

    def __init__(self, service: Callable[[Slot], Service], slot: Slot, scratch: Path) -> None:
        self._service, self._slot, self._scratch = service, slot, scratch
        self._stderr = scratch / f"{uuid4().hex}.stderr"
        self._running: tuple[BaseProcess, Connection] | None = None
        self._opened = False
        self._lean_bytes: int | None = None

    def start(self) -> None:
        if not self._running:
            ours, theirs = PROCESSES.Pipe()
            arguments = (theirs, self._service, self._slot, self._stderr)
            process = PROCESSES.Process(target=_serve, args=arguments, daemon=True)
            process.start()
            theirs.close()
            self._running, self._opened, self._lean_bytes = (process, ours), False, None

    def stop(self) -> None:
        if self._running:
            process, connection = self._running
            self._running = None
            process.kill()
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid or 0, signal.SIGKILL)  # a linker that it started
            connection.close()

    def note_size(self) -> None:
        """Take the memory that it holds now as what its work needs."""
        self._lean_bytes = None

    def is_bloated(self) -> bool:
        """Drivers leak with every program, and only a new process gives that back."""
        if not (self._running and self._opened):
            return False
        try:
            memory = psutil.Process(self._running[0].pid).memory_info().rss
        except psutil.Error:
            return False
        self._lean_bytes = self._lean_bytes or memory
        return memory > 2 * self._lean_bytes + _LEAK_BYTES

    async def open(self) -> None:
        """Wait until the process holds its device."""
        self.start()
        if not self._opened:
            try:
                await self._receive()
            except WorkerLost as lost:
                raise DeviceError(f"opening it ended in: {lost}") from None
            self._opened = True

    async def call(
        self,
        method: Callable[Concatenate[Service, Arguments], Reply],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Reply:
        await self.open()
        assert self._running
        with suppress(ConnectionError):  # it is dead, as the reply will show
            self._running[1].send((method, arguments, keywords))
        reply: Reply = await self._receive()
        return reply

    async def _receive(self) -> Any:
        assert self._running
        process, connection = self._running
        loop, readable, descriptor = (
            asyncio.get_running_loop(),
            asyncio.Event(),
            connection.fileno(),
        )
        loop.add_reader(descriptor, readable.set)
        try:
            await readable.wait()
        except asyncio.CancelledError:
            loop.remove_reader(descriptor)
            self.stop()  # its late reply would be taken for the next call's
            raise
        loop.remove_reader(descriptor)
        try:
            reply = connection.recv()
        except (EOFError, OSError):
            process.join(10)
            lost = WorkerLost(process.exitcode, self._stderr.read_text(errors="replace")[-1000:])
            self.stop()
            raise lost from None
        if isinstance(reply, Exception):
            raise reply
        return reply


def _serve(
    connection: Connection, make_service: Callable[[Slot], object], slot: Slot, stderr: Path
) -> None:
    os.setsid()  # Ctrl-C is the coordinator's to handle
    threading.Thread(target=_follow_coordinator, daemon=True).start()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(os.open(stderr, os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    # Shared by all workers, so that the measuring one finds what the others compiled.
    os.environ["POCL_CACHE_DIR"] = str(stderr.parent / "pocl")
    os.environ["CUDA_CACHE_PATH"] = str(stderr.parent / "nvidia")
    os.environ.pop("CUDA_CACHE_DISABLE", None)
    os.environ.pop("POCL_KERNEL_CACHE", None)
    with deadline(_OPENING_SECONDS):
        service = _outcome(make_service, slot)
    connection.send(service if isinstance(service, Exception) else None)
    with suppress(EOFError, ConnectionError):
        while True:
            method, arguments, keywords = connection.recv()
            os.ftruncate(2, 0)
            connection.send(_outcome(method, service, *arguments, **keywords))


def _outcome(function: Callable[..., object], *arguments: object, **keywords: object) -> object:
    try:
        return function(*arguments, **keywords)
    except TunesmithError as error:
        return error
    except Exception:
        return RuntimeError(traceback.format_exc())


def _follow_coordinator() -> None:
    coordinator = multiprocessing.parent_process()
    assert coordinator
    coordinator.join()
    os.killpg(0, signal.SIGKILL)
