"""The fork server and its workers, without any device."""

import asyncio
import faulthandler
import os
import signal
import tempfile
import time

import psutil
import pytest
from projects import wait_until

from tunesmith.errors import TunesmithError
from tunesmith.workers.fork_server import ForkServer
from tunesmith.workers.pool import WorkerPool
from tunesmith.workers.worker import Worker, WorkerLost, deadline


def own_pid(_):
    return os.getpid()


def invert(_, number):
    if not number:
        os.write(2, b"last words")
        faulthandler.disable()  # or pytest would print the stack
        os.abort()
    return 1 / number


def hang(_, seconds):
    with deadline(seconds):
        time.sleep(60)


def litter(_):
    return tempfile.mkdtemp()


def call(worker, function, *arguments):
    return asyncio.run(worker.call(function, *arguments))


@pytest.fixture
def server():
    with ForkServer.copy_of_this_process() as started:
        yield started


def test_a_crash_costs_only_its_item(server):
    with WorkerPool(server, 2, dict) as pool:
        results = dict(pool.map(invert, [1, 0, 2, 4]))
    assert "last words" in str(results.pop(1))
    assert results == {0: 1, 2: 0.5, 3: 0.25}


def test_what_a_worker_leaves_in_the_temporary_folder_goes_with_its_server():
    with ForkServer.copy_of_this_process() as server:
        folder = call(Worker(server, dict), litter)
        assert os.access(folder, os.F_OK)
    wait_until(lambda: not os.access(folder, os.F_OK), 20)


def test_a_hang_ends_at_its_deadline_and_the_worker_is_replaced(server):
    worker = Worker(server, dict)
    with pytest.raises(WorkerLost) as lost:
        call(worker, hang, 0.01)
    assert lost.value.status == "timeout"
    assert call(worker, invert, 2) == 0.5


def test_a_released_worker_serves_the_next_client_of_the_same_service(server):
    first = Worker(server, str, "one")
    pid = call(first, own_pid)
    first.release()
    elsewhere = ForkServer(server.folder)
    assert call(Worker(elsewhere, str, "two"), own_pid) != pid
    assert call(Worker(elsewhere, str, "one"), own_pid) == pid


def test_a_cancelled_call_ends_its_worker(server):
    worker = Worker(server, dict)
    pid = call(worker, own_pid)
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(worker.call(hang, 60), 0.05))
    wait_until(lambda: not psutil.pid_exists(pid), 20)
    assert call(worker, invert, 2) == 0.5


def test_closing_the_server_leaves_no_worker_and_no_file(server):
    worker = Worker(server, dict)
    pid = call(worker, own_pid)
    server.close()
    assert not psutil.pid_exists(pid)
    assert not server.folder.exists()
    with pytest.raises(TunesmithError, match="has ended"):
        call(Worker(server, dict), own_pid)


def test_the_folder_of_a_killed_server_is_removed_by_the_next(server):
    with ForkServer.copy_of_this_process() as killed:
        worker = Worker(killed, dict)
        os.kill(psutil.Process(call(worker, own_pid)).ppid(), signal.SIGKILL)
        worker.stop()
        wait_until(lambda: not killed.is_running(), 20)
    server.close()
    assert not killed.folder.exists()
