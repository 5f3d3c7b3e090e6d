"""Measure the host time that `tunesmith run` adds to a launch and its five clSetKernelArg calls.

python benchmarks/programs_overhead.py [--driver LIBRARY] [--device MATCH]
"""

import argparse
import subprocess
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from costs import TUNESMITH
from cpp_toolchain import compile_program
from programs_catalog import HELPERS, add_device_options, environment_of_programs, tune

from tunesmith.interposer.environment import with_interposer
from tunesmith.interposer.tuned_library import LIBRARY

RUNS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_device_options(parser)
    asked = parser.parse_args()
    plain = environment_of_programs(asked.driver)
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        program = compile_program([HELPERS / "time_launches.cpp"], folder, folder / "time", "-O2")
        subprocess.run([*TUNESMITH, "record", program], cwd=folder, env=plain, check=True)
        tune(folder, asked.device, {"seconds": 2})
        tuned = with_interposer(plain, folder / "results" / LIBRARY)
        subprocess.run([program], env=tuned | {"TUNESMITH_STATISTICS": "1"}, check=True)
        runs = [
            [subprocess.check_output([program], env=each).split()[-2:] for each in (plain, tuned)]
            for _ in range(RUNS)
        ]
    for index, case in enumerate(("the same launch again", "a scalar changes each time")):
        before, after = (median(float(run[side][index]) for run in runs) for side in (0, 1))
        print(f"{case}: {before:.0f} ns plain, {after:.0f} ns tuned, {after - before:+.0f} ns")


if __name__ == "__main__":
    main()
