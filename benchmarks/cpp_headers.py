"""Time the generated C++: writing and compiling it, a lookup, a warm start and a cached launch.

python benchmarks/cpp_headers.py [--kernels 300] [--devices 200] [--only tables|runtime]
"""

import argparse
import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from costs import cost_of, cost_of_step
from cpp_toolchain import compile_program, run
from synthetic_fleet import write_fleet
from tabulate import tabulate

PROGRAMS = Path(__file__).parent / "cpp"
# It can reach every kernel, so the compiler drops no table.
USER = """
#include <tunesmith/tuning.hpp>
int main(int n, char** words) {
  using namespace tunesmith;
  const Device device({DeviceType::gpu, "", "", words[1]}, {256, {256, 256, 1}, 1 << 15});
  return !lookup(*find_kernel(words[2]), device, {{"m", n}, {"n", n}, {"k", n}});
}
"""
Row = tuple[str, ...]


def write_headers(folder: Path) -> str:
    files = ("--defaults", folder / "defaults.db", "--corpora", "--results", folder)
    settings = ("--namespace", "tunesmith", "--aliases", "{}")
    return str(cost_of_step("write_headers", *files, *settings))


def time_tables(folder: Path, kernels: int, devices: int) -> Iterator[Row]:
    write_fleet(folder / "defaults.db", kernels, devices)
    yield "writing", write_headers(folder)
    include, user = folder / "include", folder / "user.cpp"
    yield "headers", f"{sum(each.stat().st_size for each in include.glob('*/*')) / 1e6:.1f} MB"
    user.write_text(USER)
    for compiler in filter(shutil.which, ("g++", "clang++")):
        flags = ("-std=c++17", "-O2", "-c", "-I", include, "-o", folder / "user.o")
        yield f"compiling with {compiler} -O2", str(cost_of(compiler, *flags, user)), "3 s"
    sources = [PROGRAMS / "time_lookup.cpp"]
    program = compile_program(sources, include, folder / "lookup", "-O2", opencl=False)
    for line in run(program, devices).splitlines():
        yield *line.split("\t"), "200 ns" if line.startswith("lookup") else ""


def time_runtime(folder: Path) -> Iterator[Row]:
    write_fleet(folder / "defaults.db", 1, 1)
    write_headers(folder)
    sources = [PROGRAMS / "time_runtime.cpp"]
    program = compile_program(sources, folder / "include", folder / "runtime", "-O2")

    def start(*binaries: Path) -> tuple[str, float]:
        """The drivers' own caches are empty every time."""
        empty = dict.fromkeys(("POCL_CACHE_DIR", "CUDA_CACHE_PATH"), mkdtemp(dir=folder))
        *_, device, seconds = run(program, "start", *binaries, environment=empty).splitlines()
        return device, float(seconds)

    device, filling = start(folder / "binaries")
    pairs = [(start()[1], start(folder / "binaries")[1]) for _ in range(5)]
    cold, warm = map(statistics.median, zip(*pairs, strict=True))
    yield "device", device
    yield "build and first launch", f"{cold * 1e3:.1f} ms"
    yield "the same, saving the binary", f"{filling * 1e3:.1f} ms"
    yield "the same, from the binary", f"{warm * 1e3:.1f} ms, {cold / warm:.1f}x", "10x"
    plain, added, own = run(program, "launch").split()[-3:]
    yield "added to a cached launch", f"{added} ns, on top of {plain} ns", "1000 ns"
    yield "the same, of the user's own cl_kernel", f"{own} ns", "1000 ns"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", type=int, default=300)
    parser.add_argument("--devices", type=int, default=200)
    parser.add_argument("--only", choices=["tables", "runtime"])
    asked = parser.parse_args()
    rows: list[Row] = []
    with TemporaryDirectory() as folder:
        if asked.only != "runtime":
            rows += time_tables(Path(folder), asked.kernels, asked.devices)
        if asked.only != "tables":
            rows += time_runtime(Path(folder))
    print(tabulate([(*row, "")[:3] for row in rows], headers=["", "measured", "target"]))


if __name__ == "__main__":
    main()
