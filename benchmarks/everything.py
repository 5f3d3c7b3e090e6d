"""Time each stage and each interface, on a small input, a usual one and ten times that.

At scale N there are N kernels to tune, 10 N more to extract, N devices in each import format with
1,000 trials each (100 rows for ACL), and C++ tables of 3 N kernels on 2 N devices. A program
launches N kernels 100 times each, and a Python script tunes on 100,000 N numbers. Each cell is a
whole command, start-up included, and each target needs only its own job.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from costs import SNAKEMAKE, TUNESMITH, Cost, cost_of
from cpp_headers import time_runtime, time_tables
from merge_scale import Contributions
from synthetic_inputs import (
    PROGRAM,
    REPLACEMENT,
    SCRIPT,
    TRIALS_PER_FILE,
    write_foreign_files,
    write_kernels,
)
from tabulate import tabulate

Costs = Iterator[tuple[str, Cost]]


def configure(folder: Path, **config: object) -> Path:
    folder.mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    return folder


def make(folder: Path, *targets: str) -> Cost:
    return cost_of(*TUNESMITH, "--cores", "all", *(f"results/{t}" for t in targets), folder=folder)


def from_sources(folder: Path, scale: int, match: str) -> Costs:
    write_kernels(folder / "tuned", scale, with_specs=True)
    write_kernels(folder / "library", 10 * scale, with_specs=False)
    yield "tunesmith init", cost_of(*TUNESMITH, "init", "library", folder=folder)
    sources = {"tuned": {"path": "tuned"}, "library": {"path": "library", "tune": False}}
    configure(folder, sources=sources, devices={"it": {"match": match}}, exports=["cldnn", "clgen"])
    yield "extract", make(folder, "extracted/tuned.jsonl", "extracted/library.jsonl")
    yield "corpus", make(folder, "corpus/tuned.db", "corpus/library.db")
    yield "tune", make(folder, "tuning/it/tuned.db")
    yield "defaults", make(folder, "defaults.db")
    yield "headers", make(folder, "include/tunesmith/tuning.hpp")
    yield "report", make(folder, "report.html")
    yield "export clDNN", make(folder, "export/cldnn/ks_primitive_db.inc")
    yield "export CLgen", make(folder, "export/clgen/tuned.db", "export/clgen/library.db")
    yield "nothing to do: tunesmith", make(folder)
    yield "nothing to do: snakemake", cost_of(*SNAKEMAKE, "--cores", "all", folder=folder)
    yield "tunesmith trace", cost_of(*TUNESMITH, "trace", "tuned_0", folder=folder)


def from_a_program(folder: Path, scale: int, match: str) -> Costs:
    configure(folder, sources={"it": "recordings/it"}, devices={"it": {"match": match}})
    (folder / "it.py").write_text(PROGRAM)
    program = (sys.executable, "it.py", scale, match)
    yield "a program, plain", cost_of(*TUNESMITH, "with", *program, folder=folder)
    yield "record it", cost_of(*TUNESMITH, "record", "--", *program, folder=folder)
    yield "tune and rewrite it", make(folder, "defaults.db")
    yield "write its rewrites", make(folder, "rewrites")
    yield "its library and the rest", make(folder)
    yield "run it", cost_of(*TUNESMITH, "run", "--", *program, folder=folder)
    yield "compare it", cost_of(*TUNESMITH, "compare", "--", *program, folder=folder)
    yield "brief a kernel", cost_of(*TUNESMITH, "brief", "k0", folder=folder)
    (folder / "k0.cl").write_text(REPLACEMENT)
    yield "try a replacement", cost_of(*TUNESMITH, "try", "k0.cl", folder=folder)


def from_python(folder: Path, scale: int, match: str) -> Costs:
    folder.mkdir()
    (folder / "it.py").write_text(SCRIPT)
    for title in ("tune from Python", "the same again"):
        yield title, cost_of(sys.executable, "it.py", 100_000 * scale, match, folder=folder)


def from_imports(folder: Path, scale: int) -> Costs:
    folder.mkdir()
    imports = write_foreign_files(folder, scale) | {"tunesmith": [str(folder / "own")]}
    contributions = Contributions(kernels=5, trials=TRIALS_PER_FILE // 5)
    for number in range(scale):
        contributions.write(folder / "own", number)
    for kind, entries in imports.items():
        alone = configure(folder / kind, imports=entries)
        yield f"import {kind}", make(alone, "imports/imported.db")
    every_entry = [entry for entries in imports.values() for entry in entries]
    merged = configure(folder / "merged", imports=every_entry, exports=["clblast", "acl", "t4"])
    make(merged, "imports/imported.db")
    yield "defaults of all imports", make(merged, "defaults.db")
    for kind in ("CLBlast", "ACL", "T4"):
        yield f"export {kind}", make(merged, f"export/{kind.lower()}")
    yield "headers of all imports", make(merged, "include/tunesmith/tuning.hpp")
    yield "report of all imports", make(merged, "report.html")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("match", help="a part of the device's or its platform's name")
    parser.add_argument("--scales", type=int, nargs="+", default=[1, 10, 100])
    parser.add_argument("--keep", type=Path, help="work here, and keep the results")
    asked = parser.parse_args()
    cells: defaultdict[str, list[str]] = defaultdict(list)
    with TemporaryDirectory() as temporary:
        for scale in asked.scales:
            folder = (asked.keep or Path(temporary)).resolve() / str(scale)
            costs = [*from_sources(folder / "sources", scale, asked.match)]
            costs += from_a_program(folder / "program", scale, asked.match)
            costs += from_python(folder / "python", scale, asked.match)
            for title, cost in (*costs, *from_imports(folder / "imports", scale)):
                cells[title].append(f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB")
            for title, figure, *_ in time_tables(folder / "cpp", 3 * scale, 2 * scale):
                cells[f"C++ {title}"].append(figure)
        rows = [[title, *figures] for title, figures in cells.items()]
        print(tabulate(rows, ["", *asked.scales], "github"), end="\n\n")
        print(tabulate([row[:2] for row in time_runtime(Path(temporary))], tablefmt="github"))


if __name__ == "__main__":
    main()
