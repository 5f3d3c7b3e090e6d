"""Give three applications the example replacements, and compare them with plain runs.

    python benchmarks/replacement_gains.py [clesperanto] [convnet] [video] [--rewrites SECONDS]

Each is recorded, tuned with `examples/replacements/`, and run by `tunesmith compare`, which also
checks that its results are the same. Without --rewrites, only the replacements are measured.
"""

import argparse
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from costs import ROOT, TUNESMITH, cost_of
from programs_catalog import Program, add_device_options, applications, environment_of_programs
from tabulate import tabulate

from tunesmith.comparing.findings import Comparison
from tunesmith.replacements.files import FOLDER, read_submission, submitted_files

EXAMPLES = ROOT / "examples" / "replacements"


def tune(program: Program, folder: Path, options: argparse.Namespace) -> None:
    environment, start = environment_of_programs(options.driver), time.monotonic()
    shutil.copytree(EXAMPLES / program.name, folder / FOLDER)
    cost_of(*TUNESMITH, "record", "--", *program.command, folder=folder, **environment)
    replaced = [read_submission(path).kernels[0] for path in submitted_files(folder / FOLDER)]
    alone = {"tune": {"rewrites": False, "evaluations": 1}, "only": replaced}
    config = {
        "sources": {"program": {"path": "recordings"}},
        "devices": {"device": {"match": options.device}} if options.device else None,
        **({"tune": {"seconds": options.rewrites}} if options.rewrites else alone),
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    locks = {"TUNESMITH_LOCK_DIR": str(folder)} if options.together else {}
    target = "results/lib/libtunesmith_run.so"
    done = cost_of(*TUNESMITH, "--cores", "all", target, folder=folder, **locks)
    print(f"{program.name}: recorded and tuned in {time.monotonic() - start:.0f} s\n{done.output}")


def compare(program: Program, folder: Path, options: argparse.Namespace) -> None:
    command = [*TUNESMITH, "compare", "--json", "--runs", str(options.runs), "--", *program.command]
    environment = environment_of_programs(options.driver)
    printed = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE).stdout
    found = Comparison.model_validate_json(printed)
    rows = [(k.kernel, k.tuned_launches, k.plain_ms, k.tuned_ms, k.gain) for k in found.kernels]
    headers = ["kernel", "tuned launches", "plain ms", "tuned ms", "gain"]
    print(tabulate([row for row in rows if row[1]], headers, floatfmt=".2f"))
    plain, tuned = sum(k.plain_ms for k in found.kernels), sum(k.tuned_ms for k in found.kernels)
    print(
        f"{program.name}: all kernels {plain:.1f} ms -> {tuned:.1f} ms, {plain / tuned:.2f}x; "
        f"the whole run {found.wall.gain:.2f}x; results: {found.results.verdict}\n",
        flush=True,
    )


def time_tries(folders: list[Path], options: argparse.Namespace) -> None:
    """The first of each application, then the second, and so on."""
    files = [[(each, file) for file in submitted_files(each / FOLDER)] for each in folders]
    for folder, file in filter(None, chain(*islice(zip_longest(*files), options.tries))):
        cost = cost_of(*TUNESMITH, "try", file, folder=folder)
        print(f"`tunesmith try {file.name}` took {cost}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=sorted(p.name for p in EXAMPLES.iterdir()))
    parser.add_argument("--rewrites", type=float, help="tune all kernels, for so many seconds")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--together", action="store_true", help="tune all at once, to save time")
    parser.add_argument("--tries", type=int, default=1, help="how many of each to time `try` on")
    add_device_options(parser)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        programs = applications(options.programs, Path(scratch))
        folders = [Path(scratch, each.name) for each in programs]
        with ThreadPoolExecutor(len(programs) if options.together else 1) as pool:
            list(pool.map(tune, programs, folders, [options] * len(programs)))
        for program, folder in zip(programs, folders, strict=True):
            compare(program, folder, options)
        time_tries(folders, options)


if __name__ == "__main__":
    main()
