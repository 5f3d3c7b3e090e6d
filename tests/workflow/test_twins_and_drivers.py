"""A job that runs twice at once, and a driver that changes under finished results."""

import os
import re
import shlex
import subprocess

import pytest
from projects import TUNING, Project, newer_driver

pytestmark = pytest.mark.slow

DOUBLE = """
kernel void KERNEL(global const float* x, global float* y, int unused) {
    y[get_global_id(0)] = 2 * x[get_global_id(0)];
}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    tune = {"seconds": 300, "evaluations": 3, "strategy": "random"}
    project = Project(tmp_path_factory.mktemp("twins"), tune=tune)
    arguments = {"x": {"count": "n"}, "y": {"count": "n"}, "unused": {"value": "IDLE"}}
    project.add_kernel("twice", DOUBLE, parameters={"IDLE": [*range(500)]}, arguments=arguments)
    output = project.run(TUNING, "--printshellcmds")
    project.command = shlex.split(re.search(r"exec (.*tune_kernels\.py.*)", output)[1])
    return project


def test_twins_on_hosts_that_share_no_lock_corrupt_nothing(project, tmp_path_factory):
    command = [word.replace('"evaluations":3', '"evaluations":200') for word in project.command]
    hosts = [{"TUNESMITH_LOCK_DIR": str(tmp_path_factory.mktemp("host"))} for _ in range(2)]
    twins = [subprocess.Popen(command, cwd=project.folder, env=os.environ | each) for each in hosts]
    assert [twin.wait() for twin in twins] == [0, 0]
    assert len([*project.folder.glob("results/journal/cpu/twice/*.jsonl")]) == 3, "both measured"
    assert project.query("PRAGMA integrity_check") == [("ok",)]
    [(rows, distinct)] = project.query("SELECT count(*), count(DISTINCT parameters) FROM trials")
    assert rows == distinct >= 200
    assert project.query("SELECT count(*) FROM best") == [(1,)]
    assert [path.name for path in (project.folder / TUNING).parent.iterdir()] == ["mine.db"]


def test_a_new_driver_measures_everything_again(project, tmp_path):
    before = len(project.journal())
    project.run(TUNING, environment=newer_driver(tmp_path))
    assert len(project.journal()) == before + 3
    assert project.query("SELECT driver, count(*) FROM devices, trials") == [("newer", 3)]
