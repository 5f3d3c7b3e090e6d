"""Tune beside processes that load every core, and count false gains and missed ones.

    python benchmarks/phantom_gains.py [--tunings 50] [--real 12] [--loaders N]

Each kernel has six configurations, which differ in a scalar argument. Where there is nothing to
gain, they all do the same work. Otherwise one of them does half of it. Launches take from 30 µs to
30 ms on two cores. Half of the loaders compute without a pause, and half in bursts.
It exits with 1 if a gain above 10% is claimed where there is none, or a real one is missed.
"""

import argparse
import json
import multiprocessing
import random
import sys
import time
from itertools import cycle, islice, product
from tempfile import TemporaryDirectory

import numpy as np

import tunesmith
from tunesmith.cores import usable_cores

MODES, FAST_MODE = 6, 3
PHANTOM = 1.1
# Repeating a pass changes no result, and `zero` keeps the compiler from knowing that.
CODE = """
kernel void work(global const uint* x, global uint* y, int passes, int zero, int mode) {
    const int i = get_global_id(0);
    uint value = x[i];
    for (int pass = 0; pass < passes; pass++) {
        BODY;
    }
    y[i] = value + zero * mode;
}
"""
BODIES = {
    "arithmetic": "value += zero * (value * value + pass)",
    "memory": "value += zero * x[(i * 17 + pass * 4099) & (get_global_size(0) - 1)]",
}
SHAPES = [(1 << 12, 64), (1 << 15, 64), (1 << 18, 64), (1 << 20, 96)]  # work-items, and passes


def load_a_core(in_bursts: bool) -> None:
    memory = np.zeros(1 << 22, np.uint8)
    while True:
        end = time.monotonic() + random.expovariate(20)
        while time.monotonic() < end:
            memory += 1
        time.sleep(random.expovariate(20) * in_bursts)


def tune_once(body: str, items: int, passes: int, has_gain: bool, device: str | None) -> float:
    """The gain that is claimed. It is 0 if the winner is not the configuration that gains."""
    spec = {
        "kernel": "work",
        "parameters": {"MODE": [*range(MODES)]},
        "global": items,
        "local": 256,
    }
    halved = f"{passes // 2} if MODE == {FAST_MODE} else {passes}"
    x = np.arange(items, dtype=np.uint32)
    scalars = {"passes": halved if has_gain else str(passes), "zero": "0", "mode": "MODE"}
    with TemporaryDirectory() as journal:
        result = tunesmith.tune(
            CODE.replace("BODY", BODIES[body]),
            spec,
            arguments={"x": x, "y": np.zeros_like(x), **scalars},
            device=device,
            seconds=5,
            journal=journal,
            progress=False,
        )
    print(f"{body} {items}: {result.baseline_ms:.4g} ms, {result.speedup:.2f}x", flush=True)
    return 0 if has_gain and result.best["MODE"] != FAST_MODE else result.speedup


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", help="a part of its name")
    parser.add_argument("--tunings", type=int, default=50, help="with nothing to gain")
    parser.add_argument("--real", type=int, default=16, help="tunings with a gain of about 2x")
    parser.add_argument("--loaders", type=int, default=2 * usable_cores())
    asked = parser.parse_args()

    def gains(count: int, has_gain: bool) -> list[float]:
        kernels = islice(cycle(product(SHAPES, BODIES)), count)
        return [tune_once(body, *shape, has_gain, asked.device) for shape, body in kernels]

    for number in range(asked.loaders):
        multiprocessing.Process(target=load_a_core, args=[number % 2], daemon=True).start()
    claimed, real = gains(asked.tunings, False), gains(asked.real, True)
    figures = {
        "phantom_gains": sum(gain > PHANTOM for gain in claimed),
        "largest_phantom": round(max(claimed, default=1), 3),
        "missed_gains": sum(gain < PHANTOM for gain in real),
        "real_gains_claimed": sorted(round(gain, 2) for gain in real),
    }
    print(json.dumps(figures))
    sys.exit(bool(figures["phantom_gains"] or figures["missed_gains"]))


if __name__ == "__main__":
    main()
