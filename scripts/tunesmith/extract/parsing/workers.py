"""Processes that parse. One that crashes or runs away costs only the file that it was given."""

import os
import resource
import signal
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tunesmith.extract.parsing.requests import Request, refusal
from tunesmith.progress_bars import progress_bar
from tunesmith.syntax import limits
from tunesmith.workers.fork_server import ForkServer
from tunesmith.workers.pool import WorkerPool
from tunesmith.workers.worker import WorkerLost

_REQUESTS_PER_WORKER = 8  # fewer are not worth another process
_QUIET_SECONDS = 3
_ANALYSIS = "tunesmith.extract.parsing.analysis"  # it loads libclang, which only workers do


class Workers:
    def __init__(self, most: int, scratch: Path) -> None:
        self._most, self._scratch = most, scratch
        self._started: tuple[ForkServer, WorkerPool[_Parser]] | None = None
        self._bar = progress_bar("parsing", unit=" texts", delay=_QUIET_SECONDS)

    def answer(self, requests: Sequence[Request]) -> list[str]:
        """Each answer as JSON."""
        if not requests:
            return []
        if not self._started:
            server = ForkServer.copy_of_this_process([_ANALYSIS])
            self._started = server, WorkerPool(server, self._most, _Parser, self._scratch)
        order = sorted(range(len(requests)), key=lambda index: -len(requests[index].text))
        longest_first, answers = (requests[index] for index in order), [""] * len(requests)
        wanted = 1 + len(requests) // _REQUESTS_PER_WORKER
        for place, answer in self._started[1].map(_Parser.answer, longest_first, wanted):
            if isinstance(answer, WorkerLost):
                answer = refusal(_cause_of_death(answer)).model_dump_json()
            answers[order[place]] = answer
            self._bar.update()
        return answers

    def close(self) -> None:
        self._bar.close()
        if self._started:
            server, pool = self._started
            pool.stop()
            server.close()


class _Parser:
    def __init__(self, scratch: Path) -> None:
        from tunesmith.syntax.compiler import Compiler

        _limit_memory()
        os.environ["LIBCLANG_NOTHREADS"] = "1"
        os.environ["LIBCLANG_DISABLE_CRASH_RECOVERY"] = "1"  # it would print the whole text
        self._compiler = Compiler(scratch)

    def answer(self, request: Request) -> str:
        from tunesmith.extract.parsing.analysis import analyse

        return analyse(request, self._compiler).model_dump_json(exclude_defaults=True)


def _cause_of_death(lost: WorkerLost) -> str:
    if lost.exit_code == -signal.SIGPROF:
        return f"parsing it took more than the limit of {limits.PARSE_SECONDS} seconds"
    if lost.exit_code >= 0 or lost.killed_from_outside:
        raise ChildProcessError(f"a parsing process ended: {lost}")
    return "the compiler crashed on it: it is nested too deeply, or expands too far"


def _limit_memory() -> None:
    with suppress(OSError, ValueError):  # not Linux, or a lower limit is in force
        used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (used + limits.PARSE_BYTES,) * 2)
