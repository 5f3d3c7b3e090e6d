"""What runs inside a worker."""

import fcntl
import os
import pickle
import resource
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import psutil

from tunesmith.errors import TunesmithError

_OPENING_SECONDS = 120
_OPENING_AT_ONCE = 3  # a GPU's driver takes turns among them, and all would be ready last
_LEAK_BYTES = 1 << 27


class Reply(NamedTuple):
    value: object  # an exception is raised by the caller
    is_bloated: bool = False


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """End this process if the block takes longer. Nothing gentler stops a running kernel."""
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def serve(
    handover: socket.socket, stderr: Path, number: int, setup: Callable[[Path], None] | None
) -> None:
    """Make a service, and answer calls to it from one client after another."""
    _isolate(stderr)
    if setup:
        setup(stderr.parent)
    service: object = None
    process, lean_bytes = psutil.Process(), 0
    while descriptors := socket.recv_fds(handover, 1, 1)[1]:
        os.set_inheritable(descriptors[0], False)
        with Connection(descriptors[0]) as connection, suppress(EOFError, ConnectionError):
            folder, path, order = connection.recv()
            os.chdir(folder)  # it behaves as a child of its present client would
            sys.path += [each for each in path if each not in sys.path]
            if service is None or isinstance(service, Exception):
                service = _open(order, stderr.with_name(f"opening-{number % _OPENING_AT_ONCE}"))
            connection.send(Reply(service if isinstance(service, Exception) else stderr))
            while True:
                sets_size, call = connection.recv()
                os.ftruncate(2, 0)
                value = _outcome(call, service)
                held_bytes = process.memory_info().rss
                lean_bytes = held_bytes if sets_size else lean_bytes or held_bytes
                connection.send(Reply(value, held_bytes > 2 * lean_bytes + _LEAK_BYTES))
                del call, value  # they may be large, and the next call may be long in coming


def _isolate(stderr: Path) -> None:
    # Not a session of its own: Linux shares the CPU evenly among sessions, whatever their `nice`.
    os.setpgid(0, 0)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(os.open(stderr, os.O_WRONLY | os.O_APPEND), 2)


def _open(order: bytes, lock: Path) -> object:
    with lock.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        with deadline(_OPENING_SECONDS):
            return _outcome(order)


def _outcome(call: bytes, *first: object) -> object:
    try:
        function: Callable[..., object]
        function, arguments, keywords = pickle.loads(call)
        return function(*first, *arguments, **keywords)
    except TunesmithError as error:
        return error
    except Exception:
        return RuntimeError(traceback.format_exc())
