"""What the checks at other sizes and under Oclgrind add to a run, and to a rerun.

    python benchmarks/checking_cost.py [CONFIG]    # config.yaml, or examples/gpu.yaml

The checks overlap other work, so their cost is the difference from a run without them. They have no
switch, so that run uses a copy of the workflow in which no configuration needs evidence.
"""

import argparse
import re
import shutil
import tempfile
from pathlib import Path

import yaml
from costs import ROOT, TUNESMITH, cost_of

_NO_CHECKS = "\nneeds_evidence = lambda *_: False\n"


def checks_in(folder: Path) -> int:
    journals = (folder / "results/journal").rglob("*.jsonl")
    return sum(path.read_text().count('"record": "Check"') for path in journals)


def thinned(config: Path, every: int) -> str:
    settings = yaml.safe_load(config.read_text())
    for kernel in settings.get("tune", {}).get("kernels", {}).values():
        if "sizes" in kernel:
            kernel["sizes"] = kernel["sizes"][::every]
    return yaml.safe_dump(settings)


def run(config: str, folder: Path, **variables: str) -> float:
    """Each has empty caches of its own, or the second would find the first one's builds."""
    variables |= {name: str(folder / "cache") for name in ("CUDA_CACHE_PATH", "POCL_CACHE_DIR")}
    shutil.copytree(ROOT / "kernels", folder / "kernels")
    (folder / "config.yaml").write_text(config)
    seconds = cost_of(*TUNESMITH, "--cores", "all", folder=folder, **variables).seconds
    print(f"{seconds:.1f} s with {checks_in(folder)} checks", flush=True)
    for log in (folder / "results/logs/tune_kernels").rglob("*.log"):
        print(*re.findall(r"checked \d+ conf.*|checks had the device.*", log.read_text()), sep="; ")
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
    parser.add_argument("--every", type=int, default=1, help="tune only every so many sizes")
    parser.add_argument("--only", nargs="+", help="tune only these kernels")
    asked = parser.parse_args()
    config = thinned(asked.config, asked.every)
    config += yaml.safe_dump({"only": asked.only}) if asked.only else ""
    with tempfile.TemporaryDirectory() as scratch:
        library = copy_without_checks(Path(scratch, "workflow"))
        unchecked = run(config, Path(scratch, "unchecked"), PYTHONPATH=str(library))
        folder = asked.keep or Path(scratch, "checked")
        print(f"the checks add {run(config, folder) / unchecked - 1:.0%}", flush=True)
        checks = checks_in(folder)
        cost_of(*TUNESMITH, "--cores", "all", "--forcerun", "tune_kernels", folder=folder)
        print(f"a rerun makes {checks_in(folder) - checks} more")


if __name__ == "__main__":
    main()
