"""Say a configuration in plain words, and name the files that show it."""

import re
from collections.abc import Iterator, Mapping

from tunesmith.digests import digest
from tunesmith.specs.replacement import REPLACEMENT, is_replacement_parameter, parameter_name
from tunesmith.specs.rewriting import NEUTRAL, WORK_GROUP, reach_of


def describe(parameters: Mapping[str, object], recorded: bool = False) -> str:
    """As in "work-group 64 x 2, restrict, 1 x 4 items a work-item, loops merged"."""
    if label := parameters.get(REPLACEMENT):
        own = ((n, v) for n, v in parameters.items() if v and n.startswith(parameter_name("")))
        settings = (f"{name.removeprefix(parameter_name(''))}={value}" for name, value in own)
        return ", ".join([f"replaced by {label}", *settings])
    has_group = parameters.keys() >= {*WORK_GROUP}
    ours = {*NEUTRAL, *(WORK_GROUP if has_group else ())}
    ours |= {name for name in parameters if is_replacement_parameter(name)}
    words = [f"{name}={value}" for name, value in parameters.items() if name not in ours]
    if has_group:
        unset = "work-group: the program's own" if recorded else "work-group: the driver's choice"
        sides = [parameters[name] for name in WORK_GROUP]
        words.append(f"work-group {shape_of(sides)}" if any(sides) else unset)
    if reach_of(parameters):
        words += [text for _, text in rewrites_in(parameters)]
    return ", ".join(words)


def rewrites_in(parameters: Mapping[str, object]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each rewrite that is on: its parameters, and its words."""
    from tunesmith.rewrites.catalog import REWRITES  # only a rewritten kernel pays for it

    values = {**NEUTRAL, **parameters}
    for rewrite in REWRITES:
        if rewrite.is_on(values):
            yield rewrite.parameters, rewrite.words(values)


def file_stem(kernel: str, variant: str, version: str, size: str, device: str) -> str:
    """A winner's files under `results/rewrites/`. `size` is as the tables hold it."""
    name = "-".join(filter(None, (kernel[:80], variant[:40], digest([version, size])[:8])))
    return "/".join(re.sub(r"[^\w-]+", "_", each, flags=re.ASCII) for each in (device[:80], name))


def shape_of(sides: list[object]) -> str:
    while len(sides) > 1 and sides[-1] == 1:
        sides = sides[:-1]
    return " x ".join(map(str, sides))
