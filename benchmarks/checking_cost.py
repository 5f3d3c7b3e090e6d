"""What the checks at other sizes and under Oclgrind add to a run, and to a rerun.

    python benchmarks/checking_cost.py [CONFIG]    # config.yaml, or examples/gpu.yaml

The checks overlap other work, so their cost is the difference from a run without them. They have no
switch, so that run uses a copy of the workflow in which no configuration needs evidence.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from costs import ROOT, TUNESMITH, cost_of

_NO_CHECKS = "\nneeds_evidence = lambda *_: False\n"


def checks_in(folder: Path) -> int:
    journals = (folder / "results/journal").rglob("*.jsonl")
    return sum(path.read_text().count('"record": "Check"') for path in journals)


def run(config: Path, folder: Path, **variables: str) -> float:
    shutil.copytree(ROOT / "kernels", folder / "kernels")
    shutil.copy(config, folder / "config.yaml")
    seconds = cost_of(*TUNESMITH, "--cores", "all", folder=folder, **variables).seconds
    print(f"{seconds:.1f} s with {checks_in(folder)} checks", flush=True)
    return seconds


def copy_without_checks(copy: Path) -> Path:
    for name in ("scripts", "rules", "profiles", "envs"):
        shutil.copytree(ROOT / name, copy / name)
    shutil.copy(ROOT / "Snakefile", copy)
    with (copy / "scripts/tunesmith/tuning/verification/wanted.py").open("a") as file:
        file.write(_NO_CHECKS)
    return copy / "scripts"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("config", type=Path, nargs="?", default=ROOT / "config.yaml")
    parser.add_argument("--keep", type=Path, help="work here, and keep the results")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        library = copy_without_checks(Path(scratch, "workflow"))
        unchecked = run(asked.config, Path(scratch, "unchecked"), PYTHONPATH=str(library))
        folder = asked.keep or Path(scratch, "checked")
        print(f"the checks add {run(asked.config, folder) / unchecked - 1:.0%}", flush=True)
        checks = checks_in(folder)
        cost_of(*TUNESMITH, "--cores", "all", "--forcerun", "tune_kernels", folder=folder)
        print(f"a rerun makes {checks_in(folder) - checks} more")


if __name__ == "__main__":
    main()
