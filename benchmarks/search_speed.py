"""What the default search costs: its start on huge spaces, and its pace over a long run.

    python benchmarks/search_speed.py

Each case runs in a fresh process. Its times are made up, since only the search is measured.
The last line printed is JSON.
"""

import json
import math
import multiprocessing
import random
import resource
import time
from collections import deque

from tunesmith.expressions import Expression
from tunesmith.search import Hints, create_search
from tunesmith.specs.space import Configuration, Space

IN_FLIGHT = 32
MARKS = (100, 1000, 2000, 5000, 10_000)

NINE = dict.fromkeys("abcdefghi", range(1, 11))
HUGE = {  # 10^9 raw points each
    "3000_valid": ["a == b", "b == c", "d == e", "e == f", "g == h", "i <= 3"],
    "100_million_valid": ["a == i"],
    "sum_of_nine": ["a + b + c + d + e + f + g + h + i == 84"],
    "product_of_nine": ["a * b * c * d * e * f * g * h * i == 96"],
    "unprunable_over_nine": [
        "((((((((a*11 + b)*13 + c)*17 + d)*19 + e)*23 + f)*29 + g)*31 + h)*37 + i) % 333331 == 7"
    ],
}
GEMM = (
    dict.fromkeys(["MWG", "NWG"], (16, 32, 64, 128))
    | dict.fromkeys(["MDIMC", "NDIMC", "MDIMA", "NDIMB"], (8, 16, 32))
    | dict.fromkeys(["VWM", "VWN", "KWI"], (1, 2, 4, 8))
    | dict.fromkeys(["STRM", "STRN", "SA", "SB"], (0, 1))
    | {"KWG": (16, 32)}
)
GEMM_CONSTRAINTS = [
    "MWG % (MDIMC * VWM) == 0 and MWG % (MDIMA * VWM) == 0",
    "NWG % (NDIMC * VWN) == 0 and NWG % (NDIMB * VWN) == 0",
    "KWG % (MDIMC * NDIMC / MDIMA) == 0 and KWG % (MDIMC * NDIMC / NDIMB) == 0",
]


def made_up_time(configuration: Configuration, device: int = 0) -> float:
    terms = (math.sin(value * (place + device + 1)) for place, value in enumerate(configuration))
    return math.exp(sum(terms) / 4 + random.Random(hash(configuration)).gauss(0, 0.05))


def peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def start_up(constraints: list[str]) -> dict[str, float]:
    """From the check of the spec to the first proposal, NumPy's import included."""
    wall, cpu = time.perf_counter(), time.process_time()
    space = Space(NINE, [Expression(text) for text in constraints])
    space.first()
    (proposal,) = create_search("auto", space, 0).propose(1)
    assert proposal in space
    return {
        "seconds": round(time.perf_counter() - wall, 3),
        "cpu_seconds": round(time.process_time() - cpu, 3),
        "peak_mb": peak_megabytes(),
    }


def long_run(related_devices: int) -> dict[str, float]:
    """One proposal for each result, with many pending. A rate covers the stretch up to its mark."""
    space = Space(GEMM, [Expression(text) for text in GEMM_CONSTRAINTS])
    hints: Hints = [
        {c: made_up_time(c, device) for c in create_search("random", space, device).propose(1000)}
        for device in range(1, related_devices + 1)
    ]
    since, previous = time.process_time(), 0
    search = create_search("auto", space, 0, hints)
    pending = deque(search.propose(IN_FLIGHT))
    figures = {"start_cpu_seconds": round(time.process_time() - since, 3)}
    for mark in MARKS:
        for _ in range(mark - previous):
            search.observe(pending[0], made_up_time(pending.popleft()))
            pending += search.propose(1)
        spent = time.process_time() - since
        figures[f"proposals_per_cpu_second_to_{mark}"] = round((mark - previous) / spent)
        figures[f"peak_mb_at_{mark}"] = peak_megabytes()
        since, previous = time.process_time(), mark
    return figures


def main() -> None:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        figures = {name: fresh.apply(start_up, [texts]) for name, texts in HUGE.items()}
        figures["gemm_cold"] = fresh.apply(long_run, [0])
        figures["gemm_warm"] = fresh.apply(long_run, [8])
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
