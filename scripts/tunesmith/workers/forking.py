"""What runs inside the fork server."""

import errno
import gc
import importlib
import os
import select
import shutil
import signal
import socket
import sys
import tempfile
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import NoReturn

from tunesmith.workers.protocol import FOLDER_PREFIX, RELEASE, RESERVE
from tunesmith.workers.serving import serve

_Setup = Callable[[Path], None]

_REQUEST_BYTES = 65  # a verb and a digest
_LAST_WORDS = 1000  # bytes


@dataclass
class _Child:
    pid: int
    key: bytes  # says which service it runs, and on what
    handover: socket.socket  # on which it is sent each client's connection
    stderr: Path
    lifeline: socket.socket | None = None  # to its present client
    is_spare: bool = False

    def kill(self) -> None:
        for kill in (os.kill, os.killpg):  # the group holds any linker that it started
            with suppress(ProcessLookupError, PermissionError):
                kill(self.pid, signal.SIGKILL)


class _Forker:
    def __init__(
        self, folder: Path, listener: socket.socket, starter: socket.socket, setup: _Setup | None
    ) -> None:
        self._setup = setup
        self._folder, self._listener, self._starter = folder, listener, starter
        self._children: dict[int, _Child] = {}
        self._forked = 0
        self._signals, self._wakeup = socket.socketpair()
        self._wakeup.setblocking(False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: starter.shutdown(socket.SHUT_RD))
        signal.set_wakeup_fd(self._wakeup.fileno(), warn_on_full_buffer=False)

    def run(self) -> None:
        try:
            while not self._wait_and_act():
                pass
        finally:
            self._listener.close()
            for child in self._children.values():
                child.kill()
            for pid in self._children:
                os.waitpid(pid, 0)

    def _wait_and_act(self) -> bool:
        """Whether the starter has gone."""
        clients = {c.lifeline.fileno(): c for c in self._children.values() if c.lifeline}
        watched = select.poll()
        own = (each.fileno() for each in (self._starter, self._signals, self._listener))
        for descriptor in (*own, *clients):
            watched.register(descriptor, select.POLLIN)
        ready = {descriptor for descriptor, _ in watched.poll()}
        if self._starter.fileno() in ready:
            return True
        for descriptor in ready & clients.keys():
            self._part(clients[descriptor])
        if self._signals.fileno() in ready:
            self._signals.recv(4096)
            self._reap()
        if self._listener.fileno() in ready:
            with suppress(ConnectionError):
                self._accept()
        return False

    def _accept(self) -> None:
        lifeline, _ = self._listener.accept()
        message, descriptors, _, _ = socket.recv_fds(lifeline, _REQUEST_BYTES, 1)
        if not descriptors:
            lifeline.close()
            return
        is_reserved, key = message.startswith(RESERVE), message[1:]
        with socket.socket(fileno=descriptors[0]) as connection:
            spares = (c for c in self._children.values() if c.is_spare and c.key == key)
            spare = None if is_reserved else next(spares, None)
            child = spare or self._fork(key, [lifeline, connection])
            child.is_spare, child.lifeline = is_reserved, None if is_reserved else lifeline
            socket.send_fds(child.handover, [b"."], [connection.fileno()])

    def _fork(self, key: bytes, unwanted: list[socket.socket]) -> _Child:
        ours, theirs = socket.socketpair()
        self._forked += 1
        stderr = self._folder / f"{self._forked}.stderr"
        stderr.touch()
        if not (pid := os.fork()):
            signal.set_wakeup_fd(-1)
            tempfile.tempdir = str(self._folder)  # a worker is killed, and cannot clean up
            unwanted += [ours, self._listener, self._starter, self._signals, self._wakeup]
            for child in self._children.values():
                unwanted += filter(None, (child.handover, child.lifeline))
            for each in unwanted:
                each.close()
            _exit_after(partial(serve, theirs, stderr, self._forked, self._setup))
        theirs.close()
        self._children[pid] = _Child(pid, key, ours, stderr)
        return self._children[pid]

    def _part(self, child: _Child) -> None:
        """Its client has released it, stopped it, or died."""
        assert child.lifeline
        with child.lifeline, suppress(ConnectionError):
            child.is_spare = child.lifeline.recv(1) == RELEASE
        child.lifeline = None
        if not child.is_spare:
            child.kill()

    def _reap(self) -> None:
        while self._children and (ended := os.waitpid(-1, os.WNOHANG))[0]:
            child = self._children.pop(ended[0])
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            child.handover.close()
            if child.lifeline:
                with child.lifeline, suppress(OSError), child.stderr.open("rb") as stderr:
                    stderr.seek(max(0, child.stderr.stat().st_size - _LAST_WORDS))
                    code = os.waitstatus_to_exitcode(ended[1])
                    child.lifeline.sendall(b"%d\n%s" % (code, stderr.read()))
            child.stderr.unlink(missing_ok=True)


def run_server(
    folder: Path,
    listener: socket.socket,
    starter: socket.socket,
    preload: Sequence[str],
    setup: _Setup | None = None,
) -> NoReturn:
    def run() -> None:
        for module in preload:
            importlib.import_module(module)
        gc.freeze()  # or a worker's collector would copy every page that it shares
        _Forker(folder, listener, starter, setup).run()
        for each in (folder, *filter(_is_abandoned, folder.parent.glob(f"{FOLDER_PREFIX}*"))):
            shutil.rmtree(each, ignore_errors=True)

    _exit_after(run)


def _is_abandoned(folder: Path) -> bool:
    """Its server was killed before it could clean up."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        has_started = (folder / "server.log").exists() if os.access(folder, os.X_OK) else False
        return has_started and probe.connect_ex(str(folder / "socket")) == errno.ECONNREFUSED


def _exit_after(work: Callable[[], None]) -> NoReturn:
    """A fork must not return into its parent's code, nor run its parent's exit handlers."""
    try:
        work()
    except BaseException:
        os.write(2, traceback.format_exc().encode())
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    _listener, _starter = (socket.socket(fileno=int(each)) for each in sys.argv[2:4])
    run_server(Path(sys.argv[1]), _listener, _starter, sys.argv[5:], resolve_name(sys.argv[4]))
