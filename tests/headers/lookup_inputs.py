"""The kernels and devices that the tests of the lookup ask about."""

from headers.fleets import problem

from tunesmith.devices.identity import Device, Limits

H200 = ("gpu", "NVIDIA", "SM9.0", "H200")
IDENTITIES = [
    H200,
    ("gpu", "NVIDIA", "SM8.0", "A100"),
    ("gpu", "NVIDIA", "", "Tesla K40m"),
    ("gpu", "", "", "Nameless"),
    ("gpu", "Qualcomm", "OpenCL C 3.0 Adreno(TM) 730", "Adreno"),
    ("gpu", "Qualcomm", "OpenCL C 3.0 Adreno(TM) 740", "Adreno"),
    ("gpu", "AMD", "gfx90a", 'Ünï "??/" \\'),
    ("cpu", "Intel", "Portable Computing Language", "Xeon"),
    ("accelerator", "Intel", "", "FPGA"),
]

TILED = problem(
    "kernel void tiled(int m, global float* out, local float* line, uint step) { TILE; }",
    {
        "kernel": "tiled",
        "parameters": {"TILE": [4, 16, 64], "ROWS": [1, 2, 8]},
        "constraints": ["m % TILE == 0", "TILE >= ROWS"],
        "sizes": [{"m": 2048, "n": 2048}],
        "global": ["m", "round_up(n, ROWS)"],
        "local": ["TILE", "ROWS"],
        "options": ["-cl-mad-enable"],
        "requires": ["cl_khr_fp64"],
        "arguments": {
            "out": {"count": "m * n"},
            "line": {"count": "n + TILE"},
            "step": {"value": "m / TILE"},
        },
    },
)
# Its author forgot to say that WORK must divide the sizes.
COARSE = problem(
    "kernel void coarse() { WORK; }",
    {
        "kernel": "coarse",
        "parameters": {"WORK": [1, 2, 4]},
        "sizes": [{"m": 64, "n": 64}],
        "global": ["round_up(m / WORK, 2)", "(n + WORK - 1) / WORK", "n / WORK + 1"],
    },
)


def device(identity=H200, items=1024, memory=49152, extensions=("cl_khr_fp64",), depth=64):
    unused = {"allocation": 0, "global_memory": 0, "images": False}
    limits = Limits(
        work_group_size=items,
        work_item_sizes=(items, min(items, depth), depth),
        local_memory=memory,
        extensions=extensions,
        compute_units=depth,
        **unused,
    )
    fields = dict(zip(("type", "vendor", "architecture", "name"), identity, strict=True))
    return Device(**fields, limits=limits)
