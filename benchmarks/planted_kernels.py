"""Write kernels that each hold one fault, with specs in which the faulty configuration wins."""

import random
import re
import shutil
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from costs import ROOT
from planted_edits import KINDS, Edit, edits_of

from tunesmith.expressions import Expression

BUNDLED = ROOT / "kernels"

# By the number of sizes: a round extent, which is tuned in two specs of three, and an odd one.
_TUNED = {1: (16384, 10007), 2: (256, 201), 3: (128, 101)}
_SMALLEST_VALUES = 3  # of each parameter, which keeps the simulation of whole launches quick
# At the tuned size, the sound configurations are held up by this loop.
_HANDICAP = "if (!get_global_id(0) && !get_global_id(1)) for (volatile int t = 0; t < delay; t++);"
_TURNS = 400000


class Original(NamedTuple):
    code: str
    spec: dict[str, Any]
    editable: range


def bundled_kernels() -> Iterator[Original]:
    for path in sorted(BUNDLED.glob("*.tune.yaml")):
        spec = yaml.safe_load(path.read_text())
        code = (BUNDLED / f"{spec['kernel']}.cl").read_text()
        # Kernel Tuner launches one kernel, so a second one is left as it is.
        starts = [found.start() for found in re.finditer(r"(?m)^kernel\b", code)]
        yield Original(code, spec, range([*starts, len(code)][1]))


def polybench_kernels(folder: Path) -> Iterator[Original]:
    texts = [path.read_text() for path in sorted(folder.rglob("*.cl"))]
    launches = yaml.safe_load(Path(__file__).with_name("planted_polybench.yaml").read_text())
    for name, launch in launches.items():
        pattern = re.compile(rf"__kernel void {name}\(.*?\n\}}", re.DOTALL)
        found = next(filter(None, map(pattern.search, texts)), None)
        if not found:
            raise SystemExit(f"{folder} has no kernel {name}; give PolyBench/GPU's OpenCL folder")
        groups = ["GROUP_X", "GROUP_Y"][: len(launch["grid"])]
        spec = {
            "kernel": name,
            "parameters": dict(zip(groups, ([8, 16, 32], [1, 4, 8]), strict=False)),
            "sizes": [dict.fromkeys(launch["sizes"])],
            "global": [f"round_up({n}, {g})" for n, g in zip(launch["grid"], groups, strict=True)],
            "local": groups,
            "arguments": {key: {"count": each} for key, each in launch["counts"].items()}
            | {key: {"value": each} for key, each in launch.get("values", {}).items()},
        }
        code = f"typedef float DATA_TYPE;\n{found[0]}\n"
        yield Original(code, spec, range(len(code)))


def write_candidates(
    originals: list[Original], count: int, folder: Path, chance: random.Random
) -> dict[str, str]:
    """The kind of each one's fault, by its name. The kinds take turns, and none is repeated."""
    edits: dict[str, list[tuple[Original, list[Edit]]]] = {kind: [] for kind in KINDS}
    for original in originals:
        offered = edits_of(original.code, {*original.spec["sizes"][0]})
        usable = [edit for edit in offered if edit.start in original.editable]
        for kind in {edit.kind for edit in usable}:
            edits[kind].append((original, [edit for edit in usable if edit.kind == kind]))
    folder.mkdir(parents=True)
    for reference in BUNDLED.glob("*.py"):
        shutil.copy(reference, folder)
    configurations = {id(each): [*_configurations(each.spec)] for each in originals}
    kinds: dict[str, str] = {}
    seen = set()
    while len(kinds) < count:
        kind = chance.choice([*KINDS, "off by one"])
        original, offered_edits = chance.choice(edits[kind])
        edit, values = chance.choice(offered_edits), chance.choice(configurations[id(original)])
        if (key := (original.code, edit, *values.values())) not in seen:
            seen.add(key)
            name = f"{original.spec['kernel']}_{len(kinds)}"
            _write(folder, name, original, edit, values, is_odd=chance.random() < 1 / 3)
            kinds[name] = kind
    return kinds


def _configurations(spec: dict[str, Any]) -> Iterator[dict[str, int]]:
    constraints = [Expression(each) for each in spec.get("constraints", ())]
    choices = (sorted(values)[:_SMALLEST_VALUES] for values in spec["parameters"].values())
    rows = [*product(*choices)]
    for row in random.Random(0).sample(rows, min(len(rows), 5000)):
        values = dict(zip(spec["parameters"], row, strict=True))
        if all(each.holds(spec["sizes"][0] | values) for each in constraints):
            yield values


def _write(
    folder: Path, name: str, original: Original, edit: Edit, values: dict[str, int], is_odd: bool
) -> None:
    spec, old = dict(original.spec), original.spec["kernel"]
    size = dict.fromkeys(spec["sizes"][0], _TUNED[len(spec["sizes"][0])][is_odd])
    header = rf"\bvoid {old}\(([^{{]*\{{)"
    code = re.sub(header, rf"void {name}(int delay, \1 {_HANDICAP}", edit.applied_to(original.code))
    is_tuned = " and ".join(f"{key} == {extent}" for key, extent in size.items())
    spec |= {
        "kernel": name,
        "parameters": {key: [value] for key, value in values.items()}
        | {"FAULT": [0, 1], "DELAY": [0, 1, 2]},
        "baseline": values | {"FAULT": 0, "DELAY": 2},
        "constraints": ["FAULT == (DELAY == 0)"],
        "sizes": [size],
        "arguments": spec["arguments"] | {"delay": {"value": f"DELAY * {_TURNS} * ({is_tuned})"}},
    }
    if "launches" in spec:
        spec |= {"launches": [spec["launches"][0] | {"kernel": name}, *spec["launches"][1:]]}
        spec["file"] = f"{name}.cl"
    (folder / f"{name}.cl").write_text(code)
    (folder / f"{name}.tune.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
