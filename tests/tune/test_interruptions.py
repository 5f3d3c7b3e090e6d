"""Runs that are killed, starved of disk, or robbed of their device."""

import os
import resource
import signal
from contextlib import suppress

import psutil
import pytest
from projects import TUNING, Project, cpu_device, finish, has_ended, open_files_of, wait_until

from tunesmith.opencl.claims import claim
from tunesmith.opencl.discovery import slots_of
from tunesmith.storage.journal import Journal, Launching

pytestmark = pytest.mark.slow

# Its parameters only shape the launch, so a trial costs no build.
SCALE = """
kernel void KERNEL(global const float* x, global float* y, int rounds) {
    volatile float kept = x[get_global_id(0)];
    for (int round = 0; round < 3000 + rounds; round++) kept = kept;
    y[get_global_id(0)] = 2 * kept;
}
"""


def budget(evaluations):
    return {"seconds": 300, "evaluations": evaluations, "strategy": "exhaustive"}


@pytest.fixture
def project(tmp_path):
    """Its search outlasts any test, so the test decides when it ends."""
    project = Project(tmp_path, tune=budget(20_000))
    arguments = {"x": {"count": "n"}, "y": {"count": "n"}, "rounds": {"value": "A + B + C"}}
    parameters = {name: [*range(100)] for name in "ABC"}
    project.add_kernel("scale", SCALE, parameters=parameters, arguments=arguments)
    return project


def start_and_see_trials(project, **options):
    before = len(project.journal())
    run = project.start(TUNING, start_new_session=True, **options)
    wait_until(lambda: len(project.journal()) > before + 3 or run.poll() is not None)
    assert run.poll() is None, run.stdout.read()
    return run, psutil.Process(run.pid).children(recursive=True)


def assert_resumes(project):
    kept = project.journal()
    evaluations = len(kept) + 10
    project.configure(tune=budget(evaluations))
    project.run(TUNING)
    trials = project.journal()
    assert trials[: len(kept)] == kept
    assert len({trial["parameters"] for trial in trials}) == len(trials) == evaluations
    assert project.query("SELECT status, count(*) FROM trials") == [("ok", evaluations)]


def test_ctrl_c_and_kill_leave_no_worker_and_no_lock(project):
    for stop in (lambda run: os.killpg(run.pid, signal.SIGINT), lambda run: run.kill()):
        run, descendants = start_and_see_trials(project)
        assert len(descendants) >= 4
        stop(run)
        assert "Traceback" not in run.communicate(timeout=60)[0]
        wait_until(lambda: all(has_ended(each.pid) for each in descendants), 20)  # noqa: B023
    newest = max(project.folder.glob("results/journal/cpu/scale/*.jsonl"))
    with newest.open("a") as torn:
        torn.write('{"record": "Trial", "size": "{\\"n')
    assert_resumes(project)


def test_a_full_disk_stops_the_job_and_loses_no_trial(project):
    run, descendants = start_and_see_trials(project)
    [journal] = project.folder.glob("results/journal/cpu/scale/*.jsonl")
    [coordinator] = (each for each in descendants if str(journal) in open_files_of(each))
    room = journal.stat().st_size + 3000
    coordinator.rlimit(resource.RLIMIT_FSIZE, (room, room))
    assert "cannot write to results/journal/cpu/scale" in finish(run, ok=False)
    assert_resumes(project)


def test_a_lost_device_stops_the_job_and_blames_nobody(project):
    # Each worker lists the drivers anew, so hiding them is to it as a card that has fallen out.
    flag, hook = project.folder / "lost", project.folder / "hook"
    hook.mkdir()
    (hook / "sitecustomize.py").write_text(
        "import os\n"
        "def hide():\n"
        f"    if os.path.exists({str(flag)!r}):\n"
        f"        os.environ.update(OCL_ICD_VENDORS={str(hook)!r}, PYOPENCL_HOME={str(hook)!r})\n"
        "os.register_at_fork(after_in_child=hide)\n"
    )
    run, descendants = start_and_see_trials(project, environment={"PYTHONPATH": str(hook)})
    flag.touch()
    for worker in descendants:
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            if "tunesmith.workers.forking" in worker.parent().cmdline():
                worker.send_signal(signal.SIGKILL)
    output = finish(run, ok=False)
    assert "is lost" in output
    assert "No configuration is blamed" in output
    assert {trial["status"] for trial in project.journal()} == {"ok"}


def test_a_run_waits_for_the_device_and_spares_what_killed_earlier_runs(project, monkeypatch):
    project.configure(tune=budget(3))
    monkeypatch.setenv("TUNESMITH_LOCK_DIR", str(project.folder))
    log = project.folder / "results/logs/tune_kernels/cpu/mine.log"
    with claim(slots_of(cpu_device())):
        run = project.start(TUNING)
        wait_until(lambda: log.exists() and "waiting for" in log.read_text())
        assert not project.journal(record="Launching")
        assert "another run is at work" in project.run(TUNING, ok=False)
    finish(run)

    [(version,)] = project.query("SELECT version FROM kernels")
    journal = Journal(project.folder / "results/journal/cpu/scale", version, cpu_device())
    for _ in range(3):
        journal.append(Launching('{"n":256}', '{"A":0,"B":0,"C":3}'))
    journal.close()
    project.configure(tune=budget(5))
    project.run(TUNING)
    assert project.statuses("scale", "C") == {0: "ok", 1: "ok", 2: "ok", 3: "crash", 4: "ok"}
