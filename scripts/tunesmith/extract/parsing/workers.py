"""Processes that parse. One that crashes or runs away costs only the file that it was given."""

import gc
import multiprocessing
import os
import resource
import signal
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import cast

from tunesmith.extract.parsing.requests import Request, refusal
from tunesmith.progress_bars import progress_bar
from tunesmith.syntax import limits

_REQUESTS_PER_WORKER = 8  # fewer are not worth another process
_QUIET_SECONDS = 3


class Workers:
    def __init__(self, most: int, scratch: Path) -> None:
        self._most, self._scratch = most, scratch
        self._processes: dict[Connection, BaseProcess] = {}
        self._bar = progress_bar("parsing", unit=" texts", delay=_QUIET_SECONDS)

    def answer(self, requests: Sequence[Request]) -> list[str]:
        """Each answer as JSON."""
        answers = [""] * len(requests)
        pending = sorted(range(len(requests)), key=lambda index: len(requests[index].text))
        wanted = min(self._most, 1 + len(requests) // _REQUESTS_PER_WORKER)
        busy: dict[Connection, int] = {}
        while pending or busy:
            while pending and len(busy) < wanted:
                idle = next((pipe for pipe in self._processes if pipe not in busy), None)
                pipe = idle or self._start()
                busy[pipe] = pending.pop()
                pipe.send(requests[busy[pipe]])
            for pipe in cast(list[Connection], wait(list(busy))):
                index = busy.pop(pipe)
                try:
                    answers[index] = pipe.recv()
                except (EOFError, ConnectionError):
                    answers[index] = refusal(self._cause_of_death(pipe)).model_dump_json()
                self._bar.update()
        return answers

    def close(self) -> None:
        self._bar.close()
        for pipe, process in self._processes.items():
            process.kill()
            process.join()
            pipe.close()

    def _start(self) -> Connection:
        ours, theirs = multiprocessing.Pipe()
        # A fork starts in a millisecond, and is safe here: this process has no threads.
        process = multiprocessing.get_context("fork").Process(
            target=_serve, args=(theirs, [ours, *self._processes], self._scratch), daemon=True
        )
        process.start()
        theirs.close()
        self._processes[ours] = process
        return ours

    def _cause_of_death(self, pipe: Connection) -> str:
        process = self._processes.pop(pipe)
        process.join()
        pipe.close()
        if process.exitcode == -signal.SIGPROF:
            return f"parsing it took more than the limit of {limits.PARSE_SECONDS} seconds"
        if (process.exitcode or 0) >= 0 or process.exitcode in (-signal.SIGKILL, -signal.SIGTERM):
            raise ChildProcessError(f"a parsing process ended with status {process.exitcode}")
        return "the compiler crashed on it: it is nested too deeply, or expands too far"


def _serve(pipe: Connection, inherited: Sequence[Connection], scratch: Path) -> None:
    from tunesmith.extract.parsing.analysis import analyse  # libclang is loaded by workers alone
    from tunesmith.syntax.compiler import Compiler

    for other in inherited:
        other.close()  # so that a worker sees its parent die
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _limit_memory()
    os.environ["LIBCLANG_NOTHREADS"] = "1"
    os.environ["LIBCLANG_DISABLE_CRASH_RECOVERY"] = "1"  # it would print the whole text
    compiler = Compiler(scratch)
    gc.freeze()  # the collector would copy every page that is shared with the parent
    try:
        while True:
            pipe.send(analyse(pipe.recv(), compiler).model_dump_json(exclude_defaults=True))
    except (EOFError, ConnectionError):
        return


def _limit_memory() -> None:
    with suppress(OSError, ValueError):  # not Linux, or a lower limit is in force
        used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (used + limits.PARSE_BYTES,) * 2)
