"""Tune a kernel on your own arrays, and check every configuration against NumPy."""

import numpy as np

import tunesmith

code = """
kernel void smooth(global const float* src, global float* dst, int n) {
    for (int i = get_global_id(0) * ITEMS, end = min(i + ITEMS, n); i < end; i++)
        dst[i] = (src[max(i - 1, 0)] + src[i] + src[min(i + 1, n - 1)]) / 3;
}
"""
spec = {
    "kernel": "smooth",
    "parameters": {"GROUP": [32, 64, 128, 256], "ITEMS": [1, 2, 4]},
    "global": "round_up(ceil_div(n, ITEMS), GROUP)",
    "local": "GROUP",
    "reference": lambda src: np.convolve(np.pad(src, 1, "edge"), np.ones(3) / 3, "valid"),
}
signal = np.random.default_rng(0).random(1 << 18, np.float32)
arguments = {"n": signal.size, "src": signal, "dst": np.zeros_like(signal)}

result = tunesmith.tune(code, spec, arguments=arguments)
print(result)

# One configuration, launched once: this is how a unit test would call the kernel.
outputs = tunesmith.run(
    code, spec, result.best, arguments=arguments | {"src": np.ones_like(signal)}
)
np.testing.assert_allclose(outputs["dst"], 1, rtol=1e-6)
