"""A script that the step server runs behaves as if it had an interpreter of its own."""

import os
import socket
import subprocess
import sys
import time
from functools import partial
from uuid import uuid4

import psutil
import pytest
from projects import has_ended, wait_until

from tunesmith.snakemake_glue import step_client
from tunesmith.snakemake_glue.head_start import NO_THREADS

SCRIPT = """
import os, sys, time
if __name__ == "__main__":
    print(os.getppid(), os.getpid(), os.getcwd(), os.environ["WORD"], *sys.argv[2:], flush=True)
    exec(sys.argv[1])
"""


@pytest.fixture
def server():
    name = uuid4().hex
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"\0{name}")
        listener.listen()
        module = ["-m", "tunesmith.snakemake_glue.step_server", str(listener.fileno())]
        process = subprocess.Popen(
            [sys.executable, *module],
            env=os.environ | NO_THREADS,
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
        )
    with process:
        process.name = name
        yield process


@pytest.fixture
def start(server, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    return lambda *words, name=server.name: subprocess.Popen(
        [sys.executable, "-IS", step_client.__file__, tmp_path / "script.py", *words],
        cwd=tmp_path,
        env=os.environ | {"WORD": "wörd", step_client.SERVER_VARIABLE: name},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_a_job_has_its_clients_arguments_folder_and_environment(server, start, tmp_path):
    parent, _, *rest = start("pass", "x" * 100_000).communicate()[0].split()
    assert (int(parent), *rest) == (server.pid, str(tmp_path), "wörd", "x" * 100_000)


@pytest.mark.parametrize(
    ("ending", "status", "complaint"),
    [
        ("pass", 0, ""),
        ("sys.exit(3)", 3, ""),
        ("import atexit; atexit.register(os.write, 2, b'tidied')", 0, "tidied"),
        ("1 / 0", 1, "ZeroDivisionError"),
        ("os.kill(os.getpid(), 9)", 1, "crashed or was killed"),
    ],
)
def test_the_client_ends_as_the_job_does(start, ending, status, complaint):
    client = start(ending)
    assert complaint in client.communicate()[1]
    assert client.returncode == status


def test_the_server_has_pandas_and_no_thread_when_it_forks(server, start):
    def has_pandas():
        time.sleep(0.6)  # it imports only in a lull
        with start("sys.exit('sqlite_utils' not in sys.modules)") as job:
            return job.wait() == 0

    wait_until(has_pandas)
    assert psutil.Process(server.pid).num_threads() == 1


def test_a_job_ends_with_its_client_and_with_the_run(server, start):
    for stop in (lambda client: client.kill(), lambda _: server.stdin.close()):
        with start("time.sleep(600)") as client:
            job = int(client.stdout.readline().split()[1])
            stop(client)
            assert client.wait() != 0
            assert client.stdout.read() == ""  # the job held it open
        wait_until(partial(has_ended, job))


def test_without_a_server_the_client_runs_the_script_itself(start):
    client = start("pass", name=uuid4().hex)
    assert int(client.communicate()[0].split()[1]) == client.pid
