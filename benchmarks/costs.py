"""What a command costs, with all the processes that it starts."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
TUNESMITH = (sys.executable, "-P", "-m", "tunesmith")
SNAKEMAKE = (sys.executable, "-P", "-m", "snakemake", "--snakefile", ROOT / "Snakefile")


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float  # the peak of its largest process
    output: str
    complaints: str

    def __str__(self) -> str:
        processor = f"{self.processor_seconds:.2f} s of CPU"
        return f"{self.seconds:.2f} s ({processor}), {self.megabytes:.0f} MB"


def cost_of(*command: object, folder: Path | None = None, **variables: str) -> Cost:
    """A failure ends the benchmark, with what the command printed."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as complaints:
        start = time.perf_counter()
        process = subprocess.Popen(
            [*map(str, command)],
            cwd=folder,
            env=os.environ | variables,
            stdout=output,
            stderr=complaints,
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        complaints.seek(0)
        printed = output.read(), complaints.read()
    if process.returncode:
        sys.exit("".join(printed))
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, *printed)


def cost_of_step(script: str, *arguments: object, folder: Path | None = None) -> Cost:
    """One of the workflow's steps, without Snakemake."""
    return cost_of(sys.executable, ROOT / "scripts" / f"{script}.py", *arguments, folder=folder)
