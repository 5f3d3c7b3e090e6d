"""Tune two launches together: the first sums blocks, and the second sums their results.

The best number of blocks depends on both, so they are timed as one.
"""

import numpy as np

import tunesmith

code = """
float sum_of_group(float own, local float* shared) {
    int id = get_local_id(0);
    shared[id] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = GROUP / 2; step > 0; step /= 2) {
        if (id < step) shared[id] += shared[id + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return shared[0];
}

kernel void add_up(global const float* values, global float* sums, int count) {
    local float shared[GROUP];
    float own = 0;
    for (int i = get_global_id(0) * RUN; i < count; i += get_global_size(0) * RUN)
        for (int j = i; j < min(i + RUN, count); j++) own += values[j];
    float sum = sum_of_group(own, shared);
    if (get_local_id(0) == 0) sums[get_group_id(0)] = sum;
}
"""
first = {"values": "x", "sums": "partial", "count": "n"}
second = {"values": "partial", "sums": "total", "count": "BLOCKS"}
spec = {
    "kernel": "add_up",
    "parameters": {"GROUP": [64, 256], "RUN": [1, 4], "BLOCKS": {"from": 8, "to": 512, "times": 8}},
    "launches": [
        {"kernel": "add_up", "global": "BLOCKS * GROUP", "local": "GROUP", "arguments": first},
        {"kernel": "add_up", "global": "GROUP", "local": "GROUP", "arguments": second},
    ],
    # With counts in place of arrays, winners are checked at other sizes too.
    "arguments": {
        "x": {"count": "n", "range": [0, 1]},
        "partial": {"count": "BLOCKS", "scratch": True},
        "total": {"count": 1},
    },
    "reference": lambda x: {"total": x.sum(dtype=np.float64)},
    "bytes": "4 * n",
}

result = tunesmith.tune(code, spec, arguments={"n": 1_000_000})
print(result)
