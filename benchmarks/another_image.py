"""Record darktable on one image, tune it, and see what is left of the gain on another size.

    python benchmarks/another_image.py [--runs N] [--seconds S] [--details] [--folder FOLDER]

It needs Debian's `darktable`, and runs on the first CPU device. Times are those of programs.py.
"""

import argparse
import os
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from costs import TUNESMITH
from programs import Runs, compare, print_winners
from programs_catalog import HELPERS, Program, environment_of_programs, tune

from tunesmith.opencl.discovery import listed_slots, working_devices

SIZES = {"recorded": (1024, 768), "other": (1130, 700)}


def write_image(path: Path, width: int, height: int) -> None:
    """Waves with noise, as a portable float map."""
    y, x = np.mgrid[:height, :width]
    waves = np.stack([np.sin(x / 40), np.cos(y / 30), np.sin((x + y) / 70)], axis=-1)
    pixels = 0.5 + 0.3 * waves + np.random.default_rng(0).normal(0, 0.03, waves.shape)
    path.write_bytes(f"PF\n{width} {height}\n-1.0\n".encode() + pixels.astype("<f4").tobytes())


def measure(folder: Path, asked: argparse.Namespace) -> None:
    device = working_devices([each for each in listed_slots() if each.device.type == "cpu"])[0]
    key = re.sub(r"[^a-z0-9]", "", device.name.lower())
    plain, runs = environment_of_programs(None), {}
    for name, size in SIZES.items():
        write_image(folder / f"{name}.pfm", *size)
        command = ("sh", str(HELPERS / "darktable.sh"), f"{name}.pfm", key)
        runs[name] = Runs(Program("darktable", name, command), folder)
    runs["recorded"].once(plain, [*TUNESMITH, "record", "--name", "darktable", "--"])
    seconds = tune(folder, None, {"seconds": asked.seconds} if asked.seconds else {})
    print(f"Tuning took {seconds:.0f} s on {device.name}.", flush=True)
    if asked.details:
        print_winners(folder)
    gains = {}
    for name, each in runs.items():
        found = compare(each, plain, asked)
        before, after = found["plain kernel ms"], found["tuned kernel ms"]
        gains[name] = before / after
        print(
            f"{name} image, {SIZES[name][0]} x {SIZES[name][1]}: kernels {before:.0f} -> "
            f"{after:.0f} ms, {gains[name]:.2f} times as fast",
            flush=True,
        )
    print(f"The other image has {gains['other'] / gains['recorded']:.0%} of the gain.")
    if any(each.verdict() != "same" for each in runs.values()):
        sys.exit("Some outputs differ from those of a plain run.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, help="as `tune.seconds`")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--details", action="store_true", help="show each kernel and its winner")
    parser.add_argument("--folder", type=Path, help="work here, and keep the results")
    parser.set_defaults(wall_runs=0, kernel_runs=None)
    asked = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder = (asked.folder or Path(temporary)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
        measure(folder, asked)


if __name__ == "__main__":
    main()
