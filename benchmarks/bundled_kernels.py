"""Time the bundled kernels from their generated headers, in one C++ program with their peers.

    python benchmarks/bundled_kernels.py NVIDIA [--kernels gemm]

It tunes them at the peers' sizes, unless `--results` names the results of an earlier run. With
`--untuned`, it instead tunes the config's sizes, and compares the lookup's choice at other sizes
with the result of tuning there. `--seed N` moves those at random, so that nobody has chosen the
config with them in view. The config is examples/gpu.yaml, or config.yaml for a CPU.

All contenders must agree on the result. They take turns in nine rounds, each a batch of launches
that lasts at least 10 ms on the host's clock. A speed ratio above 1 means that ours is faster.
"""

import argparse
import ctypes.util
import json
import math
import random
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import yaml
from costs import ROOT, TUNESMITH, cost_of
from cpp_toolchain import compile_program, run
from tabulate import tabulate

from tunesmith.devices.identity import Device
from tunesmith.opencl.discovery import full_name, listed_slots, working_devices
from tunesmith.specs.loading import load_spec

PROGRAM = ROOT / "benchmarks" / "kernels"

Sizes = dict[str, list[dict[str, int]]]


def find_library(name: str) -> str | None:
    """The system's, or else one from NVIDIA's wheels."""
    wheels = (path for each in sys.path for path in Path(each).glob(f"nvidia/*/lib/lib{name}.so.*"))
    return ctypes.util.find_library(name) or next(map(str, wheels), None)


def peer_libraries(device: Device) -> list[str]:
    names = ["clblast", *(["cudart", "cublas"] if device.vendor == "NVIDIA" else [])]
    found = {name: find_library(name) for name in names}
    for name in (name for name, path in found.items() if not path):
        print(f"lib{name} is not installed, so it is left out")
    return [f"{name}={path}" for name, path in found.items() if path]


def moved(sizes: Sizes, seed: int) -> Sizes:
    """Each extent by a factor of up to 1.5 either way. Its remainder by 4 stays."""
    rng = random.Random(seed)

    def move(extent: int) -> int:
        return round(extent * math.pow(1.5, rng.uniform(-1, 1)) / 4) * 4 + extent % 4

    return {
        kernel: [{name: move(extent) for name, extent in size.items()} for size in listed]
        for kernel, listed in sizes.items()
    }


def tune_at(sizes: Mapping[str, object], device: Device, folder: Path, namespace: str) -> Path:
    """The include folder of its headers. Where a kernel's sizes are None, it has the config's."""
    config = ROOT / ("config.yaml" if device.type == "cpu" else "examples/gpu.yaml")
    tune = yaml.safe_load(config.read_text())["tune"]
    kernels = tune.setdefault("kernels", {})
    for name, listed in sizes.items():
        kernels[name] = kernels.get(name, {}) | ({"sizes": listed} if listed else {})
    settings = {
        "sources": {"bundled": {"path": str(ROOT / "kernels")}},
        "devices": {"device": {"match": full_name(device)}},
        "tune": tune,
        "only": [*sizes],
        "headers": {"namespace": namespace},
    }
    (folder := folder / namespace).mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(settings))
    target = f"results/include/{namespace}/runtime.hpp"
    print(f"Tuning took {cost_of(*TUNESMITH, '--cores', 'all', target, folder=folder)}", flush=True)
    return folder / "results" / "include"


def race(command: list[object], sizes: Sizes) -> Iterator[list[object]]:
    """A row for each kernel, size and rival."""
    specs = {name: load_spec(ROOT / "kernels" / f"{name}.tune.yaml") for name in sizes}
    tasks = [(name, size) for name, listed in sizes.items() for size in listed]
    lines = []
    for name, size in tasks:
        traffic = specs[name].bytes
        words = [name, traffic.value(size) if traffic else 0, *sum(size.items(), ())]
        lines.append(" ".join(map(str, words)))
    output = run(*command, text="\n".join(lines))
    answers = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    for (name, size), seconds in zip(tasks, answers, strict=True):
        work = specs[name].flops or specs[name].bytes
        assert work
        amount, ours = work.value(size) / 1e9, seconds.pop("tunesmith")
        unit = "GFLOP/s" if specs[name].flops else "GB/s"
        task = [name, " x ".join(map(str, size.values())), ours * 1e3, unit, round(amount / ours)]
        for rival, theirs in seconds.items():
            yield [*task, rival, round(amount / theirs), f"{theirs / ours:.3f}"]
        if not seconds:
            yield task


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("match", help="a part of the platform's or the device's name")
    parser.add_argument("--results", type=Path, help="of a run that has tuned the kernels")
    parser.add_argument("--kernels", nargs="+", help="if not all six")
    parser.add_argument("--untuned", action="store_true")
    parser.add_argument("--seed", type=int, help="move the sizes of --untuned")
    parser.add_argument("--keep", type=Path, help="a folder for the program and the tuning")
    options = parser.parse_args()
    slots = [s for s in listed_slots() if options.match.lower() in full_name(s.device).lower()]
    if not (devices := working_devices(slots)):
        sys.exit(f"no working device matches {options.match}")
    device = devices[0]
    by_type = yaml.safe_load((PROGRAM / "sizes.yaml").read_text())
    sizes = by_type["cpu" if device.type == "cpu" else "gpu"]
    sizes = sizes["untuned" if options.untuned else "peers"]
    if options.seed is not None:
        sizes = moved(sizes, options.seed)
    sizes = {name: sizes[name] for name in options.kernels or sizes}
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        flags, libraries = ["-O1"], []
        if options.untuned:
            flags += ["-DWITH_AT_SIZE", f"-I{tune_at(sizes, device, folder, 'at_size')}"]
        else:
            libraries = peer_libraries(device)
        if options.results:
            include = options.results / "include"
        else:
            tuned = dict.fromkeys(sizes) if options.untuned else sizes
            include = tune_at(tuned, device, folder, "tunesmith")
        program = compile_program([PROGRAM / "race.cpp"], include, folder / "race", *flags)
        rows = list(race([program, device.platform, device.name, *libraries], sizes))
    print(full_name(device))
    headers = ["kernel", "size", "ms", "unit", "tunesmith", "rival", "its rate", "speed ratio"]
    print(tabulate(rows, headers, floatfmt=".4g"))


if __name__ == "__main__":
    main()
