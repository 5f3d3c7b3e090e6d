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


def tuned_helper(
    name: str, folder: Path, plain: dict[str, str], device: str | None
) -> tuple[Path, dict[str, str]]:
    """Compile, record and tune it. Returns the program, and the environment with its library."""
    program = compile_program([HELPERS / f"{name}.cpp"], folder, folder / name, "-O2")
    subprocess.run([*TUNESMITH, "record", program], cwd=folder, env=plain, check=True)
    tune(folder, device, {"seconds": 2})
    tuned = with_interposer(plain, folder / "results" / LIBRARY)
    subprocess.run([program], env=tuned | {"TUNESMITH_STATISTICS": "1"}, check=True)
    return program, tuned


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_device_options(parser)
    asked = parser.parse_args()
    plain = environment_of_programs(asked.driver)
    with TemporaryDirectory() as temporary:
        program, tuned = tuned_helper("time_launches", Path(temporary), plain, asked.device)
        runs = [
            [subprocess.check_output([program], env=each).split()[-2:] for each in (plain, tuned)]
            for _ in range(RUNS)
        ]
    for index, case in enumerate(("the same launch again", "a scalar changes each time")):
        before, after = (median(float(run[side][index]) for run in runs) for side in (0, 1))
        print(f"{case}: {before:.0f} ns plain, {after:.0f} ns tuned, {after - before:+.0f} ns")


if __name__ == "__main__":
    main()
