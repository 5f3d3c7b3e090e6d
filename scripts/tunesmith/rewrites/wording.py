"""Say a configuration in plain words, and name the files that show it."""

import re
from collections.abc import Iterator, Mapping

from tunesmith.digests import digest
from tunesmith.specs import rewriting as rw
from tunesmith.specs.rewriting import NEUTRAL, WORK_GROUP

_SWITCHES = {
    rw.MERGE: "loops merged",
    rw.SWAP: "x and y swapped",
    rw.PAD: "padded grid",
    rw.RESTRICT: "restrict",
    rw.CONSTANTS: "constants",
    rw.FIXED_GROUP: "fixed work-group",
    rw.REGISTERS: "sums in registers",
    rw.PREFETCH: "loads first",
    rw.VECTORS: "vector loads",
    rw.RELAXED: "relaxed maths",
}


def describe(parameters: Mapping[str, object], recorded: bool = False) -> str:
    """As in "work-group 64 x 2, 1 x 4 items a work-item, loops merged, restrict"."""
    has_group = parameters.keys() >= {*WORK_GROUP}
    ours = {*NEUTRAL, *(WORK_GROUP if has_group else ())}
    words = [f"{name}={value}" for name, value in parameters.items() if name not in ours]
    if has_group:
        unset = "work-group: the program's own" if recorded else "work-group: the driver's choice"
        sides = [parameters[name] for name in WORK_GROUP]
        words.append(f"work-group {_shape(sides)}" if any(sides) else unset)
    return ", ".join([*words, *(text for _, text in rewrites_in(parameters))])


def rewrites_in(parameters: Mapping[str, object]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each rewrite that is on: its parameters, and its words."""
    values = {**NEUTRAL, **parameters}
    if (items := _shape([values[name] for name in rw.ITEMS])) != "1":
        yield rw.ITEMS, f"{items} items a work-item"
    if values[rw.STRIDED]:
        yield (rw.STRIDED,), "strided"
    yield from (((name,), text) for name, text in _SWITCHES.items() if values[name])
    if values[rw.UNROLL] != 1:
        yield (rw.UNROLL,), f"unrolled {values[rw.UNROLL]} times"


def file_stem(kernel: str, variant: str, version: str, size: str, device: str) -> str:
    """A winner's files under `results/rewrites/`. `size` is as the tables hold it."""
    name = "-".join(filter(None, (kernel[:80], variant[:40], digest([version, size])[:8])))
    return "/".join(re.sub(r"[^\w-]+", "_", each, flags=re.ASCII) for each in (device[:80], name))


def _shape(sides: list[object]) -> str:
    while len(sides) > 1 and sides[-1] == 1:
        sides = sides[:-1]
    return " x ".join(map(str, sides))
