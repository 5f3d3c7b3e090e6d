"""What each recorded kernel has to gain. `tunesmith run` loads only the forms that pay."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from tunesmith.specs.problem import Problem
from tunesmith.specs.recorded import GLOBAL_SIZES, RecordedLaunch
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS

_GAINS = """SELECT version, type, device, size, baseline_ms - time_ms AS gain_ms
            FROM best JOIN devices USING (device) WHERE gain_ms NOTNULL ORDER BY version, type"""
_UNKNOWN_SAVING_MS = 1e30


class KernelFacts(NamedTuple):
    """As in `cpp/tuned/worth.hpp`."""

    version: str
    device_type: str
    launches: int
    items: float
    saved_ms: float


def kernel_facts(defaults: Path) -> Iterator[KernelFacts]:
    with read_database(defaults, RESULTS) as database:
        texts = database.execute("SELECT version, problem FROM kernels WHERE problem NOTNULL")
        problems = {version: Problem.model_validate_json(text) for version, text in texts}
        gains = {key: [*rows] for key, rows in groupby(database.execute(_GAINS), itemgetter(0))}
    for version, problem in sorted(problems.items()):
        if not (recorded := problem.spec.recorded):
            continue
        saved: dict[str, Counter[str]] = defaultdict(Counter)
        for _, kind, device, size, gain_ms in gains.get(version, ()):
            if launch := recorded.launch_at(json.loads(size)):
                saved[kind][device] += max(0, gain_ms) * launch.launches
        most = {kind: float(max(by_device.values())) for kind, by_device in saved.items()}
        launches = sum(each.launches for each in recorded.launches)
        items = float(sum(map(_items, recorded.launches)))
        for kind, saved_ms in (most or {"": _UNKNOWN_SAVING_MS}).items():
            yield KernelFacts(version, kind, launches, items, saved_ms)


def facts_header(facts: Iterable[KernelFacts]) -> str:
    rows = "".join(f" \\\n  {{{json.dumps(each)[1:-1]}}}," for each in facts)
    return f"#define TUNESMITH_KERNEL_FACTS{rows}\n"


def _items(launch: RecordedLaunch) -> int:
    return launch.launches * math.prod(launch.size.get(name, 1) for name in GLOBAL_SIZES)
