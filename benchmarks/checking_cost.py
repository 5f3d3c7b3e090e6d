"""What the checks at other sizes and under Oclgrind add to a run, and to a rerun.

    python benchmarks/checking_cost.py [CONFIG]    # config.yaml, or examples/gpu.yaml

Their cost is the time for which tuning waits on them. On a GPU a final runs meanwhile, so that
overstates it. The rerun makes the tuning databases again from the journal.
"""

import argparse
import re
import shutil
import tempfile
from pathlib import Path

from costs import ROOT, TUNESMITH, cost_of

_WAITED = re.compile(r"waited ([\d.]+) s for the checks of (\d+) configurations")


def checks_in(folder: Path) -> int:
    journals = (folder / "results/journal").rglob("*.jsonl")
    return sum(path.read_text().count('"record": "Check"') for path in journals)


def measure(config: Path, folder: Path) -> None:
    shutil.copytree(ROOT / "kernels", folder / "kernels")
    shutil.copy(config, folder / "config.yaml")
    whole = cost_of(*TUNESMITH, "--cores", "all", folder=folder).seconds
    logs = "".join(path.read_text() for path in (folder / "results/logs").rglob("*.log"))
    waits = _WAITED.findall(logs)
    waited, configurations = sum(float(s) for s, _ in waits), sum(int(n) for _, n in waits)
    checks = checks_in(folder)
    print(f"{checks} checks of {configurations} configurations: {waited:.1f} s of {whole:.1f} s")
    print(f"they add {waited / (whole - waited):.0%}")

    cost_of(*TUNESMITH, "--cores", "all", "--forcerun", "tune_kernels", folder=folder)
    print(f"a rerun makes {checks_in(folder) - checks} more")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("config", type=Path, nargs="?", default=ROOT / "config.yaml")
    parser.add_argument("--keep", type=Path, help="work here, and keep the results")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(asked.config, asked.keep or Path(scratch))


if __name__ == "__main__":
    main()
