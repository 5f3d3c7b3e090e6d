"""What calls from Python share: a server of warm workers, and a way to wait for a coroutine."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

from tunesmith.syntax.isolation import parse_in_workers_of
from tunesmith.tuning.processes.driver_server import start_driver_server
from tunesmith.workers.fork_server import ForkServer

T = TypeVar("T")

_starting = threading.Lock()
_server = cache(start_driver_server)


def shared_server() -> ForkServer:
    """It ends with this process, and takes its workers along."""
    parse_in_workers_of(shared_server)
    with _starting:
        if not _server().is_running():
            _server.cache_clear()
        return _server()


def wait_for(work: Coroutine[None, None, T]) -> T:
    """In a thread with a loop of its own, so the caller's loop and signal handlers play no part.

    If the caller is interrupted, the work is cancelled, and cleans up before this returns.
    """
    runner = asyncio.Runner(loop_factory=asyncio.SelectorEventLoop)
    loop = runner.get_loop()
    task = loop.create_task(work)

    def run() -> None:
        with runner:
            loop.run_until_complete(asyncio.wait([task]))

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run)
        try:
            # With a timeout, since a signal that reaches another thread would not end the wait.
            while wait([running], 0.1).not_done:
                pass
        finally:
            if not task.done():
                loop.call_soon_threadsafe(task.cancel)
    running.result()
    return task.result()
