"""Keep libclang out of a process that is not ours, since a crash or a time limit would end it."""

import signal
import threading
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from tunesmith.syntax.limits import RefusedError
from tunesmith.workers.fork_server import ForkServer
from tunesmith.workers.worker import Worker, WorkerLost, deadline

_SECONDS = 60  # also for expanding macros, which the compiler's own limit does not cover

_get_server: Callable[[], ForkServer] | None = None
_one_at_a_time = threading.Lock()


def parse_in_workers_of(get_server: Callable[[], ForkServer]) -> None:
    """From now on. The workflow's own steps parse in their process, which starts sooner."""
    global _get_server
    _get_server = get_server


def parse_with(function: str, *arguments: object) -> Any:
    """Call `module:function`, which loads libclang. Raises `RefusedError` if that is too much."""
    if not _get_server:
        return resolve_name(function)(*arguments)
    with _one_at_a_time:
        worker = Worker(_get_server(), _Parser)
        try:
            worker.send(_Parser.call, function, arguments)
            return worker.receive()
        except WorkerLost as lost:
            is_slow = lost.exit_code in (-signal.SIGPROF, -signal.SIGALRM)
            cause = "parsing it takes too long" if is_slow else "the compiler crashed on it"
            raise RefusedError(cause) from None
        finally:
            worker.release()


class _Parser:
    def call(self, function: str, arguments: tuple[object, ...]) -> object:
        try:
            with deadline(_SECONDS):
                return resolve_name(function)(*arguments)
        except Exception as error:  # returned, it reaches the caller with its own type
            return error
