"""Time whole programs that mostly build: plain, on their first run under the cache, and later.

python benchmarks/build_cache.py [--runs 5] [--driver LIBRARY]

It needs CLBlast's library (Debian's libclblast-dev) and OpenMM, and leaves out what is missing.
"""

import argparse
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from costs import Cost, cost_of
from programs_catalog import applications, environment_of_programs

from tunesmith.interposer.compiling import untuned_library
from tunesmith.interposer.environment import with_interposer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--driver", help="the OpenCL driver's library")
    asked = parser.parse_args()
    plain = environment_of_programs(asked.driver)
    cached = with_interposer(plain, untuned_library()) | {"TUNESMITH_SAVINGS": "builds=1"}
    with TemporaryDirectory() as temporary:
        for program in applications(["short"], Path(temporary)):
            name, command = program.name, program.command
            cost_of(*command, folder=None, **plain)  # for the driver's own cache
            costs: dict[str, list[Cost]] = {"plain": [], "first": [], "later": []}
            for run in range(asked.runs):
                own = cached | {"XDG_CACHE_HOME": f"{temporary}/{name}-{run}"}
                for side, environment in zip(costs, (plain, own, own), strict=True):
                    costs[side].append(cost_of(*command, folder=None, **environment))
            _report(name, costs)


def _report(name: str, costs: dict[str, list[Cost]]) -> None:
    outputs = {each.output for side in costs.values() for each in side}
    print(f"{name}: {'the same output' if len(outputs) == 1 else f'outputs differ: {outputs}'}")
    for label, field in (("wall", "seconds"), ("processor", "processor_seconds")):
        plain, first, later = (median(getattr(it, field) for it in side) for side in costs.values())
        print(
            f"  {label}: {plain:.3f} s plain, {first:.3f} s at first, {later:.3f} s later,"
            f" {plain / later:.1f}x"
        )


if __name__ == "__main__":
    main()
