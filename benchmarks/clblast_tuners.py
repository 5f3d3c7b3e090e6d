"""Tune CLBlast's 32-bit families with its own tuners and with examples/clblast, and compare.

    python benchmarks/clblast_tuners.py MATCH CHECKOUT [--tuners xaxpy xgemv ...]

Both sides start with empty caches. Ours is one whole command for all the families, export
included. Each side's winners are then given to the real library, whose routines are timed in turn.
The tuners and the library are Debian's clblast-utils and libclblast1, installed or in --binaries.

Its GEMM tuner alone takes over ten minutes. With --limit, a tuner is stopped after so many seconds,
and its time is scaled from the configurations that it did to those that it had left. That leaves
out the 45 s in which the GEMM tuner lists its second pass. A stopped GEMM tuner has no winner, so
with --stand-in our engine measures the lists of its four passes, and the best of their four winners
counts as its own. Any other family without a winner is compared with the row that CLBlast ships.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from clblast_routines import Parameters, Routines
from cold_runs import run_cold
from costs import ROOT, TUNESMITH

from tunesmith.formats.clblast.header_reader import read_header
from tunesmith.formats.clblast.header_writer import DEFAULT
from tunesmith.formats.clblast.names import fields_of, spelling_of
from tunesmith.formats.records import Batch
from tunesmith.formats.stored_results import stored_devices
from tunesmith.opencl.drivers import driver_environment
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS

EXAMPLE = ROOT / "examples" / "clblast"
EXPORT = "results/export/clblast/database"
FAMILIES = {
    **{name: [name] for name in ("xaxpy", "xdot", "xger", "invert", "xconvgemm")},
    **{name: [name] for name in ("xgemm", "xgemm_direct")},
    "xgemv": ["xgemv", "xgemv_fast", "xgemv_fast_rot"],
    "copy_fast": ["copy"],
    "copy_pad": ["pad"],
    "transpose_fast": ["transpose"],
    "transpose_pad": ["padtranspose"],
}
# The configurations of each pass, on a device with 32 KiB of local memory. Others allow no fewer.
PASSES = {"xgemm": (578, 235, 407, 129), "xgemm_direct": (46, 131)}
_SMALL = "16 <= min(MWG, NWG) and max(MWG, NWG) <= 64 and max(VWM, VWN) <= 4 and STRM == STRN == 0"
_PAIRED = "MDIMA == MDIMC and NDIMB == NDIMC and SA == SB"
GEMM_LISTS = (
    f"not GEMMK and KWI == 2 and KWG == 32 and {_SMALL} and {_PAIRED}",
    "not GEMMK and KWI == 2 and min(MWG, NWG) >= 16",
    f"GEMMK and KREG <= 4 and VWM == VWN and 4 <= MDIMC <= 16 and 4 <= NDIMC <= 16 and {_SMALL}",
    "GEMMK",
)


def run_tuner(
    name: str, asked: argparse.Namespace, position: tuple[int, int], folder: Path
) -> float:
    """One that reaches the limit is stopped, and keeps the passes that it has finished."""
    program = shutil.which(f"clblast_tuner_{name}", path=asked.binaries)
    if not program:
        sys.exit(f"clblast_tuner_{name} was not found; install clblast-utils, or give --binaries")
    command = [program, "-precision", 32, "-platform", position[0], "-device", position[1]]
    limited = f'timeout {asked.limit} stdbuf -oL "$@" || [ $? = 124 ]'
    cost = run_cold(["sh", "-c", limited, "sh", *command], folder)
    rows = re.findall(r"(?m)^\|\s*(\d+) \|\s*(\d+) \|", cost.output)
    state, seconds = "", cost.seconds
    if asked.limit and cost.seconds >= asked.limit:
        if not rows:
            sys.exit(f"clblast_tuner_{name} finished no configuration; raise --limit")
        done, total = map(int, rows[-1])
        begun = sum(number == "1" for number, _ in rows)
        left = total - done + sum(PASSES.get(name, ())[begun:])
        seconds *= (len(rows) + left) / len(rows)
        state = f"; STOPPED with {left} left, so scaled to {seconds:.0f} s"
    print(f"clblast_tuner_{name}: {cost.seconds:.1f} s, {len(rows)} configurations{state}")
    return seconds


def their_winners(folder: Path) -> dict[str, dict[str, int]]:
    """The fastest of all passes, as CLBlast's scripts choose. Xdot's two kernels are joined."""
    results = []
    for path in folder.glob("clblast_*.json"):
        run = json.loads(path.read_bytes())
        results += [(re.sub(r"_\d+", "", run["kernel_family"]), each) for each in run["results"]]
    winners: dict[str, dict[str, int]] = {}
    for family, result in sorted(results, key=lambda pair: -pair[1]["time"]):
        winners.setdefault(family, {}).update(result["parameters"])
        winners[family].pop("PRECISION", None)
    return winners


def specs_of(families: list[str]) -> list[Path]:
    return [EXAMPLE / "specs" / f"{family}.tune.yaml" for family in families]


def run_ours(
    specs: list[Path], asked: argparse.Namespace, tune: Mapping[str, object], folder: Path
) -> float:
    config = yaml.safe_load((EXAMPLE / "config.yaml").read_text())
    source, kernels = config["sources"]["clblast"], config["tune"].pop("kernels")
    names = {yaml.safe_load(spec.read_text())["kernel"] for spec in specs}
    source |= {"specs": [*map(str, specs)], "variants": {"single": source["variants"]["single"]}}
    config["tune"] |= {"kernels": {k: kernels[k] for k in kernels if k in names}, **tune}
    config["devices"] = {"here": {"match": asked.match}}
    folder.mkdir(exist_ok=True)
    (folder / "CLBlast").symlink_to(asked.checkout.resolve())
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    cost = run_cold([*TUNESMITH, "--cores", "all"], folder)
    print(cost.output + cost.complaints if asked.keep else "", end="")
    print(f"tunesmith, {folder.name}: {cost.seconds:.1f} s", flush=True)
    return cost.seconds


def stand_in_runs(asked: argparse.Namespace, folder: Path) -> Iterator[Path]:
    """Our engine on the list of each pass of its GEMM tuner. Their time counts for neither side."""
    [original] = specs_of(["xgemm"])
    for number, (listed, count) in enumerate(zip(GEMM_LISTS, PASSES["xgemm"], strict=True)):
        (run := folder / f"pass{number}").mkdir()
        shutil.copy(EXAMPLE / "specs/xgemm.py", run)
        spec = yaml.safe_load(original.read_text())
        del spec["baseline"]
        spec["constraints"].append(listed)
        (run / original.name).write_text(yaml.safe_dump(spec, sort_keys=False))
        blind = {"kernels": {}, "strategy": "random", "evaluations": count, "seconds": 3600}
        run_ours([run / original.name], asked, blind, run)
        yield run


def row_in(database: Path, family: str, run: Path) -> Parameters:
    """What CLBlast's lookup would find for the run's device in a folder of headers."""
    with read_database(run / "results/defaults.db", RESULTS) as connection:
        kind, vendor, architecture, name = spelling_of(
            fields_of(stored_devices(connection)["here"].device)
        )
    header, rows = database / "kernels" / family / f"{family}_32.hpp", {}
    for each in read_header(header.name, header.read_text()):
        if isinstance(each, Batch):
            rows[(*(each.device_details or {}).values(),)] = each.choice or {}
        else:
            for *group, values in each.details["defaults"]:
                rows[(*group, DEFAULT)] = dict(zip(each.details["parameters"], values, strict=True))
    places = product(
        [(kind, vendor), (DEFAULT, DEFAULT)], [architecture, DEFAULT], [name[:50].strip(), DEFAULT]
    )
    return next(rows[key] for maker, *rest in places if (key := (*maker, *rest)) in rows)


def compare(asked: argparse.Namespace, folder: Path) -> None:
    os.environ.update(driver_environment())
    library = Path(asked.binaries or "", "libclblast.so.1")
    routines = Routines(str(library), asked.match)
    families = [family for tuner in asked.tuners for family in FAMILIES[tuner]]
    runs = {folder / f"ours{seed}": seed for seed in asked.seeds}
    specs = specs_of(families)
    ours = statistics.median(run_ours(specs, asked, {"seed": n}, run) for run, n in runs.items())
    if not asked.alone:
        with ThreadPoolExecutor(len(asked.tuners) if asked.side_by_side else 1) as pool:
            times = [
                *pool.map(lambda t: run_tuner(t, asked, routines.position, folder), asked.tuners)
            ]
        bound = "scaled " if 0 < asked.limit <= max(times) else ""
        print(f"their {bound}{sum(times):.1f} s against our {ours:.1f} s: {sum(times) / ours:.1f}x")
    rivals: dict[str, list[Parameters]] = {k: [row] for k, row in their_winners(folder).items()}
    if asked.stand_in:
        rivals["xgemm"] = [
            row_in(run / EXPORT, "xgemm", run) for run in stand_in_runs(asked, folder)
        ]
    print("family: ms for its routine with their row, with ours; our speed-up")
    ratios = []
    for family in families:
        shipped = row_in(asked.checkout / "src/database", family, next(iter(runs)))
        rows = [row_in(run / EXPORT, family, run) for run in runs]
        times = routines.milliseconds(family, [*rows, *rivals.get(family, [shipped])])
        ours, theirs = statistics.median(times[: len(rows)]), min(times[len(rows) :])
        ratios += [theirs / ours] if family in rivals else []
        rival = "" if family in rivals else " over the row that it ships, for want of a winner"
        print(f"  {family}: {theirs:.4f}, {ours:.4f}; {theirs / ours:.2f}{rival}", flush=True)
    if ratios:
        print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("match", help="a part of the device's or its platform's name")
    parser.add_argument("checkout", type=Path, help="CLBlast's sources: `apt-get source clblast`")
    parser.add_argument("--tuners", nargs="+", choices=FAMILIES, default=[*FAMILIES])
    parser.add_argument("--binaries", type=os.path.abspath, help="the tuners and libclblast.so.1")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="of our runs")
    parser.add_argument("--limit", type=int, default=0, help="seconds for each of its tuners")
    parser.add_argument(
        "--side-by-side", action="store_true", help="run its tuners at once, and add their times"
    )
    parser.add_argument("--stand-in", action="store_true", help="for its GEMM tuner's winner")
    parser.add_argument("--alone", action="store_true", help="do not run its tuners")
    parser.add_argument("--keep", type=Path, help="work here, and show what tunesmith prints")
    asked = parser.parse_args()
    with TemporaryDirectory() as scratch:
        (folder := (asked.keep or Path(scratch)).resolve()).mkdir(exist_ok=True)
        compare(asked, folder)


if __name__ == "__main__":
    main()
