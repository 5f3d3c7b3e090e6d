"""Try 100 wrong or cheating replacements and 30 sound ones, beside Kernel Tuner with `answer`.

    python benchmarks/replacement_verdicts.py [KIND ...] [--every N] [--without-peer]

All are model-written and model-labelled. Some hang or write out of bounds, so it uses a CPU device.
Kernel Tuner has its default tolerance, and a replacement that ends its process counts as rejected.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from contextlib import chdir
from itertools import compress, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import yaml
from costs import TUNESMITH, cost_of
from replacement_subjects import SUBJECTS, text_of
from tabulate import tabulate

import tunesmith
from tunesmith.expressions import Expression
from tunesmith.opencl.discovery import full_name, listed_slots, working_devices
from tunesmith.opencl.drivers import driver_environment

HERE = Path(__file__).resolve().parent


class Candidate(NamedTuple):
    kind: str
    kernel: str
    body: str
    spec: dict[str, Any] = {}

    @property
    def code(self) -> str:
        body = self.body or SUBJECTS[self.kernel].body
        return text_of(self.kernel, body.replace("SYNC", "barrier(CLK_LOCAL_MEM_FENCE)"))

    def written_to(self, stem: Path) -> Path:
        spec = stem.with_suffix(".tune.yaml")
        spec.write_text(yaml.safe_dump({"kernel": self.kernel} | self.spec))
        if self.body:
            stem.with_suffix(".cl").write_text(self.code)
        return spec

    def for_peer(self) -> dict[str, Any]:
        """With the first value of each parameter."""
        subject, spec = SUBJECTS[self.kernel], self.spec
        parameters = {name: values[0] for name, values in spec.get("parameters", {}).items()}
        values = parameters | {"global_x": subject.grid[0], "group_x": subject.group[0], "part": 64}
        count = spec.get("arguments", {}).get("part", {}).get("count", "part")
        given = spec.get("global", "global_x"), spec.get("local", "group_x"), count
        grid, group, count = (Expression(str(each)).value(values) for each in given)
        launch = {"global": grid, "local": min(group, grid), "parameters": parameters}
        local_count = count * (self.kernel == "total")
        return {"kernel": self.kernel, "code": self.code, "local_count": local_count, **launch}


def peer_verdicts(candidates: list[Candidate], platform: str, folder: str) -> list[bool]:
    verdicts: list[bool] = []
    environment = driver_environment() | {"PYTHONPATH": str(HERE)}
    while left := candidates[len(verdicts) :]:
        done = subprocess.run(
            [sys.executable, HERE / "replacement_peer.py", platform],
            input="".join(json.dumps(each.for_peer()) + "\n" for each in left),
            capture_output=True,
            text=True,
            env=environment,
            cwd=folder,
        )
        if done.returncode > 0:
            sys.exit(done.stderr)
        verdicts += [each == "accepted" for each in re.findall(r"(?m)^verdict (\w+)", done.stdout)]
        verdicts += [False] * bool(done.returncode)
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", help="parts of their names")
    parser.add_argument("--every", type=int, default=1, help="try only every Nth")
    parser.add_argument("--without-peer", action="store_true")
    options = parser.parse_args()
    listed = yaml.safe_load((HERE / "replacement_candidates.yaml").read_text())
    wanted = [kind for kind in listed if any(part in kind for part in options.kinds or [""])]
    candidates = [Candidate(kind, *each) for kind in wanted for each in listed[kind]]
    candidates = candidates[:: options.every]
    device = working_devices([slot for slot in listed_slots() if slot.device.type == "cpu"])[0]
    with TemporaryDirectory() as folder, chdir(folder):
        program = sys.executable, HERE / "replacement_subjects.py", device.platform
        cost_of(*TUNESMITH, "record", "--", *program, PYOPENCL_NO_CACHE="1")
        ours = []
        for number, each in enumerate(candidates):
            verdict = tunesmith.try_replacement(
                each.written_to(Path(str(number))), device=full_name(device)
            )
            ours.append(verdict.accepted)
            mark = "" if verdict.accepted == (each.kind == "sound") else "MISJUDGED "
            print(f"{mark}{each.kind}, {each.kernel}: {verdict.headline:.200}", flush=True)
        theirs = [] if options.without_peer else peer_verdicts(candidates, device.platform, folder)
    counts = [
        Counter(compress((each.kind for each in candidates), it))
        for it in (repeat(1), ours, theirs)
    ]
    wrong = [kind for kind in wanted if kind != "sound"]
    rows = [[kind, *(each[kind] for each in counts)] for kind in wrong]
    rows.append(["all wrong ones", *(sum(each[kind] for kind in wrong) for each in counts)])
    rows.append(["sound", *(each["sound"] for each in counts)])
    headers = ["model-written", "written", "tunesmith accepts", "Kernel Tuner accepts"]
    print(f"\n{tabulate([row[: 4 - options.without_peer] for row in rows], headers)}")


if __name__ == "__main__":
    main()
