"""Tune CLBlast's 32-bit families with its own tuners and with examples/clblast, and compare.

    python benchmarks/clblast_tuners.py MATCH CHECKOUT [--tuners xaxpy xgemv ...]

Both sides start with empty caches. Ours is one whole command for all the families, export
included. Each side's winners are then given to the real library, whose routines are timed in turn.
The tuners and the library are Debian's clblast-utils and libclblast1, installed or in --binaries.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import sys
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
FAMILIES = {
    **{name: [name] for name in ("xaxpy", "xdot", "xger", "invert", "xconvgemm")},
    **{name: [name] for name in ("xgemm", "xgemm_direct")},
    "xgemv": ["xgemv", "xgemv_fast", "xgemv_fast_rot"],
    "copy_fast": ["copy"],
    "copy_pad": ["pad"],
    "transpose_fast": ["transpose"],
    "transpose_pad": ["padtranspose"],
}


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
    state = ""
    if rows and asked.limit and cost.seconds >= asked.limit:
        done, total = map(int, rows[-1])
        seconds = cost.seconds * (len(rows) + total - done) / len(rows)
        state = f"; STOPPED at {done} of a pass of {total}, which would end at {seconds:.0f} s"
    print(f"clblast_tuner_{name}: {cost.seconds:.1f} s, {len(rows)} configurations{state}")
    return cost.seconds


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


def run_ours(families: list[str], asked: argparse.Namespace, seed: int, folder: Path) -> float:
    config = yaml.safe_load((EXAMPLE / "config.yaml").read_text())
    source, kernels = config["sources"]["clblast"], config["tune"].pop("kernels")
    specs = [EXAMPLE / "specs" / f"{family}.tune.yaml" for family in families]
    names = {yaml.safe_load(spec.read_text())["kernel"] for spec in specs}
    source |= {"specs": [*map(str, specs)], "variants": {"single": source["variants"]["single"]}}
    config["tune"] |= {"seed": seed, "kernels": {k: kernels[k] for k in kernels if k in names}}
    config["devices"] = {"here": {"match": asked.match}}
    folder.mkdir()
    (folder / "CLBlast").symlink_to(asked.checkout.resolve())
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    cost = run_cold([*TUNESMITH, "--cores", "all"], folder)
    print(cost.output + cost.complaints if asked.keep else "", end="")
    print(f"tunesmith, seed {seed}: {cost.seconds:.1f} s")
    return cost.seconds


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
    ours = statistics.median(run_ours(families, asked, seed, run) for run, seed in runs.items())
    if not asked.alone:
        with ThreadPoolExecutor(len(asked.tuners) if asked.side_by_side else 1) as pool:
            times = [
                *pool.map(lambda t: run_tuner(t, asked, routines.position, folder), asked.tuners)
            ]
        bound = "at least " if 0 < asked.limit <= max(times) else ""
        print(f"their {bound}{sum(times):.1f} s against our {ours:.1f} s: {sum(times) / ours:.1f}x")
    print("family: ms for its routine with their row, with ours; our speed-up")
    winners, ratios = their_winners(folder), []
    for family in families:
        shipped = row_in(asked.checkout / "src/database", family, next(iter(runs)))
        rows = (row_in(run / "results/export/clblast/database", family, run) for run in runs)
        theirs, *own = routines.milliseconds(family, [winners.get(family, shipped), *rows])
        ours = statistics.median(own)
        ratios += [theirs / ours] if family in winners else []
        rival = "" if family in winners else " over the row that it ships, for want of a winner"
        print(f"  {family}: {theirs:.4f}, {ours:.4f}; {theirs / ours:.2f}{rival}")
    if ratios:
        print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("match", help="a part of the device's or its platform's name")
    parser.add_argument("checkout", type=Path, help="CLBlast's sources: `apt-get source clblast`")
    parser.add_argument("--tuners", nargs="+", choices=FAMILIES, default=[*FAMILIES])
    parser.add_argument("--binaries", type=os.path.abspath, help="the tuners and libclblast.so.1")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="of our runs")
    parser.add_argument("--limit", type=int, default=0, help="seconds for each of its tuners")
    parser.add_argument(
        "--side-by-side", action="store_true", help="run its tuners at once, and add their times"
    )
    parser.add_argument("--alone", action="store_true", help="do not run its tuners")
    parser.add_argument("--keep", type=Path, help="work here, and show what tunesmith prints")
    asked = parser.parse_args()
    with TemporaryDirectory() as scratch:
        (folder := (asked.keep or Path(scratch)).resolve()).mkdir(exist_ok=True)
        compare(asked, folder)


if __name__ == "__main__":
    main()
