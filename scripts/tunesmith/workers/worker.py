"""A replaceable process, so that no kernel, driver or parser can take its caller down."""

import asyncio
import hashlib
import pickle
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Concatenate, Generic, Literal, ParamSpec, TextIO, TypeVar

from tunesmith.errors import DeviceError
from tunesmith.workers.fork_server import ForkServer
from tunesmith.workers.protocol import RELEASE, RESERVE, TAKE
from tunesmith.workers.serving import Reply, deadline

__all__ = ["Worker", "WorkerLost", "deadline"]

Service = TypeVar("Service")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")


class WorkerLost(Exception):
    """The process ended in the middle of a call."""

    def __init__(self, exit_code: int, last_words: str) -> None:
        timed_out = exit_code == -signal.SIGALRM
        self.exit_code = exit_code
        self.status: Literal["timeout", "crash"] = "timeout" if timed_out else "crash"
        self.killed_from_outside = exit_code in (-signal.SIGKILL, -signal.SIGTERM)
        cause = signal.strsignal(-exit_code) if exit_code < 0 else f"exit status {exit_code}"
        super().__init__("past its deadline" if timed_out else f"{cause}\n{last_words}".strip())


class Worker(Generic[Service]):
    """Calls functions, one at a time, on a service that lives in another process.

    The process starts when it is first needed, and again after it has ended.
    """

    def __init__(
        self, server: ForkServer, service: Callable[..., Service], *arguments: object
    ) -> None:
        self._server, self._order = server, pickle.dumps((service, arguments, {}))
        named = repr((service.__module__, service.__qualname__, arguments))
        self._key = hashlib.sha256(named.encode()).hexdigest().encode()
        self._running: tuple[socket.socket, Connection] | None = None
        self._stderr: Path | None = None  # known once the service is open
        self._watched_by: asyncio.AbstractEventLoop | None = None
        self._is_busy = self._is_bloated = self._sets_size = False

    def reserve(self) -> None:
        """Have the server open such a worker now, and keep it for whoever asks for one."""
        for each in self._request(RESERVE):
            each.close()

    def start(self) -> None:
        if not self._running:
            self._running = self._request(TAKE)

    def stop(self) -> None:
        """Returns at once: nobody waits for a driver to shut down."""
        if self._running:
            lifeline, connection = self._running
            self._stop_watching()
            with lifeline, connection, suppress(OSError):
                lifeline.shutdown(socket.SHUT_RDWR)
        self._running = self._stderr = None
        self._is_busy = self._is_bloated = False

    def release(self) -> None:
        """Like `stop`, but a sound process waits in the server for the next to ask for one."""
        if self._running and not (self._is_busy or self._is_bloated):
            with suppress(OSError):
                self._running[0].sendall(RELEASE)
        self.stop()

    def note_size(self) -> None:
        """Take the memory that it holds after its next call as what its work needs."""
        self._sets_size = True

    def is_bloated(self) -> bool:
        """Drivers leak with every program, and only a new process gives that back."""
        return self._is_bloated

    def stderr(self) -> str:
        """What the last call wrote to standard error."""
        return self._stderr.read_text(errors="replace") if self._stderr else ""

    def open_stderr(self) -> TextIO:
        """Of an open service. It can still be read after the process has ended."""
        assert self._stderr
        return self._stderr.open(errors="replace")

    async def open(self) -> None:
        """Wait until the service is made."""
        self.start()
        if not self._stderr:
            await self._readable()
            self._greet()

    async def call(
        self,
        function: Callable[Concatenate[Service, Arguments], Result],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Result:
        await self.open()
        self.send(function, *arguments, **keywords)
        await self._readable()
        result: Result = self.receive()
        return result

    def send(self, function: Callable[..., object], *arguments: object, **keywords: object) -> None:
        """The first half of a call, for callers without an event loop."""
        self.start()
        if not self._stderr:
            self._greet()
        assert self._running
        request = (self._sets_size, pickle.dumps((function, arguments, keywords)))
        self._is_busy, self._sets_size = True, False
        with suppress(ConnectionError):  # it is dead, as the reply will show
            self._running[1].send(request)

    def receive(self) -> Any:
        """The second half. It blocks until the reply is there."""
        assert self._running
        lifeline, connection = self._running
        try:
            reply: Reply = connection.recv()
        except (EOFError, OSError):
            raise self._lost(lifeline) from None
        self._is_busy, self._is_bloated = False, reply.is_bloated
        if isinstance(reply.value, Exception):
            raise reply.value
        return reply.value

    def fileno(self) -> int:
        """Readable once the reply is there."""
        assert self._running
        return self._running[1].fileno()

    def _request(self, verb: bytes) -> tuple[socket.socket, Connection]:
        ours, theirs = socket.socketpair()
        connection = Connection(ours.detach())
        with theirs:
            connection.send((Path.cwd(), sys.path, self._order))
            return self._server.request(verb + self._key, theirs), connection

    def _greet(self) -> None:
        try:
            self._stderr = self.receive()
        except WorkerLost as lost:
            raise DeviceError(f"opening it ended in: {lost}") from None
        except Exception:
            self.stop()
            raise

    async def _readable(self) -> None:
        loop, readable, descriptor = asyncio.get_running_loop(), asyncio.Event(), self.fileno()
        loop.add_reader(descriptor, readable.set)
        self._watched_by = loop
        try:
            await readable.wait()
        except asyncio.CancelledError:
            if self._is_busy:
                self.stop()  # its late reply would be taken for the next call's
            raise
        finally:
            self._stop_watching()

    def _stop_watching(self) -> None:
        if self._watched_by:
            self._watched_by.remove_reader(self.fileno())
            self._watched_by = None

    def _lost(self, lifeline: socket.socket) -> WorkerLost:
        report = b""
        with suppress(OSError), lifeline.makefile("rb") as file:
            report = file.read()
        self.stop()
        code, _, last_words = report.decode(errors="replace").partition("\n")
        return WorkerLost(int(code or -signal.SIGKILL), last_words)  # no report: the server ended
