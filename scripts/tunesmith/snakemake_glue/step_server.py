"""One process that imports the steps' libraries once, and forks a copy of itself for each job.

    python -m tunesmith.snakemake_glue.step_server LISTENING_DESCRIPTOR [SCRIPT ...]

It imports what the given scripts need while it has nothing else to do, and ends with its input.
"""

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
from contextlib import suppress
from functools import cache
from typing import NoReturn

from tunesmith.snakemake_glue.step_client import is_same_user

# The first steps follow each other quickly. The others' imports wait until a job takes longer.
_PREPARED_AT_ONCE = 3
_LULL_SECONDS = 0.5


def serve(listener: socket.socket, expected: list[str]) -> NoReturn:
    jobs: set[int] = set()

    def reap(*_: object) -> None:
        with suppress(ChildProcessError):
            while ended := os.waitpid(-1, os.WNOHANG)[0]:
                jobs.discard(ended)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, reap)
    gc.disable()  # imports make no garbage
    later = _prepare_for(expected[_PREPARED_AT_ONCE:])
    preparations = _prepare_for(expected[:_PREPARED_AT_ONCE])
    pause: float | None = 0
    while True:
        ready, _, _ = select.select([sys.stdin, listener], [], [], pause)
        if sys.stdin in ready:
            break
        if not ready:
            pause = 0 if next(preparations, False) else None
            continue
        with listener.accept()[0] as client, suppress(ConnectionError, EOFError):
            if is_same_user(client):
                jobs.add(_start_job(client, listener))
        preparations, pause = later, _LULL_SECONDS
    for job in [*jobs]:
        with suppress(ProcessLookupError):
            os.kill(job, signal.SIGKILL)
    os._exit(0)


def _prepare_for(scripts: list[str]) -> Iterator[bool]:
    """A little at a time, so that a job need not wait for all of it."""
    from tunesmith.documents import Model

    for script in scripts:
        _import_for(script)
        yield True
        models = Model.__subclasses__()
        for model in models:  # or each job would build their validators anew
            models += model.__subclasses__()
            model.model_rebuild(raise_errors=False)
            yield True


@cache
def _import_for(script: str) -> None:
    """Under another name than `__main__`, a script only imports."""
    with suppress(Exception):  # its job fails in the same way, and shows why
        runpy.run_path(script)
    gc.freeze()  # or a job's collector would copy every page that it shares


def _start_job(client: socket.socket, listener: socket.socket) -> int:
    streams = socket.recv_fds(client, 1, 3)[1]
    with client.makefile("rb") as request:
        command, folder, environment = marshal.load(request)
    _import_for(command[0])
    if job := os.fork():
        for stream in streams:
            os.close(stream)
        return job
    try:
        listener.close()
        _take_over(client, streams, folder, environment)
        client.sendall(bytes([_run(command)]))
    finally:
        os._exit(0)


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
    except Exception:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
    return 0


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
