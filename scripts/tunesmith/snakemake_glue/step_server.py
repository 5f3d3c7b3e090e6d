"""One process that imports the steps' libraries once, and forks a copy of itself for each job.

    python -m tunesmith.snakemake_glue.step_server LISTENING_DESCRIPTOR [SCRIPT ...]

It imports what the given scripts need while it has nothing else to do, and ends with its input.
"""

import atexit
import fcntl
import gc
import marshal
import os
import runpy
import select
import signal
import socket
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cache
from importlib import import_module
from itertools import chain

from tunesmith.snakemake_glue.step_client import is_same_user

# The first steps follow each other quickly, so imports for later ones wait for the tuning job.
_QUICK_STEPS = 2
_LULL_SECONDS = 0.5


def main(listener: socket.socket, expected: list[str]) -> None:
    last_of_all = ExitStack()
    atexit.register(last_of_all.close)  # so it follows the exit handlers of a job
    client, command = _serve(listener, expected)
    last_of_all.callback(_end_job, client, _run(command))


def _serve(listener: socket.socket, expected: list[str]) -> tuple[socket.socket, list[str]]:
    """Returns only in a fork, with the client and the command of its job."""
    jobs: set[int] = set()

    def reap(*_: object) -> None:
        for job in [*jobs]:
            with suppress(ChildProcessError):  # another signal's handler was first
                if os.waitpid(job, os.WNOHANG)[0]:
                    jobs.discard(job)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, reap)
    gc.disable()  # imports make no garbage
    libraries = _import_libraries()
    first, next_ones = expected[:1], expected[1 : _QUICK_STEPS + 1]
    preparations = chain(_prepare_for(first), libraries, _prepare_for(next_ones))
    later = chain(libraries, _prepare_for(expected[_QUICK_STEPS + 1 :]))
    pause: float | None = 0
    while sys.stdin not in (ready := select.select([sys.stdin, listener], [], [], pause)[0]):
        if not ready:
            pause = 0 if next(preparations, False) else None
            continue
        with listener.accept()[0] as client, suppress(ConnectionError, EOFError):
            if not is_same_user(client):
                continue
            streams = socket.recv_fds(client, 1, 3)[1]
            with client.makefile("rb") as request:
                command, folder, environment = marshal.load(request)
            _import_for(command[0])
            if not (job := os.fork()):
                listener.close()
                _take_over(client, streams, folder, environment)
                return client.dup(), command
            jobs.add(job)
            for stream in streams:
                os.close(stream)
            if command[0] not in expected[:_QUICK_STEPS]:
                preparations, pause = later, _LULL_SECONDS
    for job in [*jobs]:
        with suppress(ProcessLookupError):
            os.kill(job, signal.SIGKILL)
    os._exit(0)


def _prepare_for(scripts: list[str]) -> Iterator[bool]:
    """A little at a time, so that a job need not wait for all of it."""
    for script in scripts:
        _import_for(script)
        yield True
        from tunesmith.documents import Model

        models = Model.__subclasses__()
        for model in models:  # or each job would build their validators anew
            models += model.__subclasses__()
            model.model_rebuild(raise_errors=False)
            yield True


def _import_libraries() -> Iterator[bool]:
    """sqlite-utils, and pandas with it. Every job after the first needs them."""
    import_module("sqlite_utils")
    gc.freeze()
    yield True


@cache
def _import_for(script: str) -> None:
    """Under another name than `__main__`, a script only imports."""
    with suppress(Exception):  # its job fails in the same way, and shows why
        runpy.run_path(script)
    gc.freeze()  # or a job's collector would copy every page that it shares


def _take_over(
    client: socket.socket, streams: list[int], folder: str, environment: dict[str, str]
) -> None:
    """Become what the client would be if it ran the script itself."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    # When the client is killed, its socket closes, and SIGIO ends this process too.
    fcntl.fcntl(client, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(client, fcntl.F_SETFL, os.O_ASYNC)
    gc.enable()


def _run(command: list[str]) -> int:
    sys.argv = command
    try:
        runpy.run_path(command[0], run_name="__main__")
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except KeyboardInterrupt:
        return 130
    except Exception:
        traceback.print_exc()
        return 1
    return 0


def _end_job(client: socket.socket, status: int) -> None:
    """Without freeing every module, which would take longer than most jobs do."""
    with suppress(OSError):
        sys.stdout.flush()
        client.sendall(bytes([status % 256]))
    os._exit(0)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
