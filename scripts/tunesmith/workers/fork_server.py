"""A process that forks workers, and ends them when whoever started it has gone.

`multiprocessing` has one too, but it imports the caller's main module again, inherits the caller's
environment, and makes the caller wait for every worker's exit, which takes a GPU driver seconds.
"""

import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from selectors import EVENT_READ, DefaultSelector
from typing import Self

from tunesmith.errors import TunesmithError
from tunesmith.workers.protocol import FOLDER_PREFIX

_LONGEST_TEMPORARY_PATH = 64  # a socket's whole path may have only about 100 bytes


class ForkServer:
    """Given its folder, any process of the same user can ask a running server for workers."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder  # also scratch for its workers, and deleted when the server ends
        self._started: tuple[socket.socket, Callable[[], object]] | None = None

    @classmethod
    def start(
        cls, preload: Sequence[str], environment: Mapping[str, str], setup: Callable[[Path], None]
    ) -> Self:
        """In a new interpreter, whose imports run beside the caller's.

        Each worker first calls `setup`, a function at the top of a module, with the folder.
        """
        server = cls(_new_folder())
        ours, theirs = socket.socketpair()
        # The current folder is left out: a user's `random.py` there is no part of the library.
        path = (each for each in sys.path if Path(each).resolve() != Path.cwd() or _holds_us(each))
        with server._listen() as listener, theirs, server.log.open("w") as log:
            descriptors = (listener.fileno(), theirs.fileno())
            words = [server.folder, *descriptors, f"{setup.__module__}:{setup.__name__}", *preload]
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "tunesmith.workers.forking", *map(str, words)],
                env={**environment, "PYTHONPATH": os.pathsep.join(path)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=descriptors,
                start_new_session=True,  # Ctrl-C is the caller's to handle
            )
        server._started = ours, threading.Thread(target=process.wait, daemon=True).start
        return server

    @classmethod
    def copy_of_this_process(cls, preload: Sequence[str] = ()) -> Self:
        """Ready in a millisecond, and safe only in a process that has no threads and no driver."""
        from tunesmith.workers.forking import run_server

        server = cls(_new_folder())
        ours, theirs = socket.socketpair()
        with server._listen() as listener, theirs, server.log.open("w") as log:
            if not (pid := os.fork()):
                os.setsid()
                ours.close()
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
                run_server(server.folder, listener, theirs, preload)
        server._started = ours, lambda: os.waitpid(pid, 0)
        return server

    def is_running(self) -> bool:
        """For the process that started it."""
        with DefaultSelector() as selector:
            if self._started:
                selector.register(self._started[0], EVENT_READ)
            return bool(self._started) and not selector.select(0)

    @property
    def log(self) -> Path:
        return self.folder / "server.log"

    def request(self, message: bytes, connection: socket.socket) -> socket.socket:
        """The worker's lifeline: closing it ends the worker, and its exit status arrives there."""
        lifeline = socket.socket(socket.AF_UNIX)
        try:
            lifeline.connect(str(self.folder / "socket"))
            socket.send_fds(lifeline, [message], [connection.fileno()])
        except OSError as error:
            lifeline.close()
            said = self.log.read_text(errors="replace")[-2000:] if self.log.exists() else ""
            cause = f"the process that starts workers has ended ({error.strerror})\n{said}"
            raise TunesmithError(cause.strip()) from None
        return lifeline

    def close(self) -> None:
        """Ends the server and all its workers, if it was started here."""
        if self._started:
            (lifeline, reap), self._started = self._started, None
            lifeline.shutdown(socket.SHUT_RDWR)
            lifeline.close()
            reap()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _listen(self) -> socket.socket:
        """Bound before the server runs, so that requests can queue while it starts."""
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(self.folder / "socket"))
        listener.listen(socket.SOMAXCONN)
        return listener


def _new_folder() -> Path:
    is_short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMPORARY_PATH
    return Path(tempfile.mkdtemp(prefix=FOLDER_PREFIX, dir=None if is_short else "/tmp"))


def _holds_us(folder: str) -> bool:
    return Path(folder).resolve() == Path(__file__).resolve().parents[2]
