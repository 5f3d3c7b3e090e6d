"""A user's folder, with the real workflow run in it."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from functools import cache
from pathlib import Path

import psutil
import yaml

from tunesmith.opencl.discovery import full_name, listed_slots, working_devices

ROOT = Path(__file__).parent.parent
TUNING = "results/tuning/cpu/mine.db"
NEWER_DRIVER = """
import sys
if any(word in " ".join(sys.orig_argv) for word in ("inquiry", "forking")):
    import pyopencl
    pyopencl.Device.driver_version = "newer"
"""
# It divides, which slows a real device far more than it slows Oclgrind.
HOLD_UP = "#define HOLD_UP(turns) for (volatile int t = 0; t < (turns); t += 1 + t / (t + 1))\n"


@cache
def cpu_device():
    """Kernels that misbehave on purpose must never reach a GPU."""
    return working_devices([slot for slot in listed_slots() if slot.device.type == "cpu"])[0]


def newer_driver(folder):
    """Variables under which every driver reports another version."""
    (folder / "sitecustomize.py").write_text(NEWER_DRIVER)
    return {"PYTHONPATH": f"{folder}:{ROOT / 'scripts'}"}


def start_snakemake(folder, *arguments, **options):
    """Any choice of `--quiet` brings back Snakemake's own output."""
    snakemake = ["snakemake", "-s", ROOT / "Snakefile", "--cores", "2", "--quiet=host"]
    return start_module(folder, *snakemake, *arguments, **options)


def start_module(folder, *arguments, environment=None, **options):
    # Tests compare only times that lie far apart, so they need not queue for the device.
    locks = {"TUNESMITH_LOCK_DIR": str(folder)}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", *arguments],
        cwd=folder,
        env=os.environ | locks | (environment or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )


def finish(process, ok=True):
    output, _ = process.communicate(timeout=600)
    assert (process.returncode == 0) == ok, output
    assert "Traceback" not in output, output
    return output


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.02)
    return found


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def open_files_of(process):
    """A worker may end at any moment."""
    try:
        return [file.path for file in process.open_files()]
    except psutil.Error:
        return []


class Project:
    def __init__(self, folder, **config):
        self.folder = folder
        (folder / "kernels").mkdir(parents=True, exist_ok=True)
        self.configure(**config)

    def configure(self, **config):
        usual = {
            "sources": {"mine": {"path": "kernels"}},
            "devices": {"cpu": {"match": full_name(cpu_device())}},
        }
        self.write("config.yaml", yaml.safe_dump(usual | config))

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new))

    def add_kernel(self, name, code, **spec):
        """`code` calls its kernel KERNEL. It is launched over `n` items unless `spec` differs."""
        self.write(f"kernels/{name}.cl", code.replace("KERNEL", name))
        usual = {"kernel": name, "sizes": [{"n": 256}], "global": ["n"], "local": [16]}
        spec = {key: value for key, value in (usual | spec).items() if value is not None}
        self.write(f"kernels/{name}.tune.yaml", yaml.safe_dump(spec))

    def start(self, *arguments, **options):
        return start_snakemake(self.folder, *arguments, **options)

    def run(self, *arguments, ok=True, **options):
        """Plain Snakemake, which names every job."""
        return finish(self.start(*arguments, **options), ok)

    def tunesmith(self, *arguments, ok=True, **options):
        return finish(start_module(self.folder, "tunesmith", *arguments, **options), ok)

    def query(self, sql, *arguments, database=TUNING):
        with closing(sqlite3.connect(self.folder / database)) as connection:
            return connection.execute(sql, arguments).fetchall()

    def statuses(self, kernel, parameter="MODE"):
        sql = "SELECT parameters, status FROM trials WHERE kernel = ?"
        return {json.loads(text)[parameter]: status for text, status in self.query(sql, kernel)}

    def winner(self, kernel):
        [(text,)] = self.query("SELECT parameters FROM best WHERE kernel = ?", kernel)
        return json.loads(text)

    def journal(self, kernel="*", record="Trial"):
        paths = sorted(self.folder.glob(f"results/journal/*/{kernel}/*.jsonl"))
        lines = (line for path in paths for line in path.read_text().split("\n")[1:-1])
        return [each for each in map(json.loads, lines) if each["record"] == record]
