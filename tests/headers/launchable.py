"""A project whose kernels show, when they are launched, which configuration ran."""

from headers.fleets import SHIFT, Fleet, add_recorded, problem, without_spec

ADD = problem(
    """
    #if MODE == 0
    #error does not build
    #endif
    kernel void add(int n, global int* a, int by) {
        volatile int delay = 0;
        for (int i = 0; i < (MODE == 1 ? 40000 : MODE == 3 ? 400 : 0); i++) delay++;
        a[get_global_id(0)] += by + (MODE == 2);
    }""",
    {
        "kernel": "add",
        "parameters": {"MODE": [0, 1, 2, 3]},
        "sizes": [{"n": 8}],
        "global": ["n"],
        "arguments": {"a": {"count": "n"}, "by": {"value": 1}},
    },
)
TOTAL = problem(
    """
    kernel void total(int n, global int* x, global int* partials, local int* line) {
        line[get_local_id(0)] = get_global_id(0) < n ? x[get_global_id(0)] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) > 0) return;
        for (int i = 0; i < GROUP; i++) partials[get_group_id(0)] += line[i];
    }
    kernel void finish(long groups, global int* from, global int* sum) {
        *sum = 0;
        for (int i = 0; i < groups; i++) *sum += from[i];
    }""",
    {
        "kernel": "total",
        "parameters": {"GROUP": [8]},
        "sizes": [{"n": 8}],
        "launches": [
            {"kernel": "total", "global": "round_up(n, GROUP)", "local": "GROUP"},
            {
                "kernel": "finish",
                "global": 1,
                "arguments": {"groups": "ceil_div(n, GROUP)", "from": "partials"},
            },
        ],
        "arguments": {
            "x": {"count": "n"},
            "line": {"count": "GROUP"},
            "partials": {"count": "ceil_div(n, GROUP)", "scratch": True, "fill": "zeros"},
        },
    },
)
TWICE = problem(
    """
    #define FACTOR 2
    #ifndef EXTRA
    #define EXTRA 0
    #endif
    kernel void twice(int n, global const float* x, global float* y) {
        volatile int delay = 0;
        for (int i = 0; i < (V == 1 ? 100000 : V == 3 ? 1000 : 0); i++) delay++;
        int i = get_global_id(0) * V;
        for (int v = 0; v < V; v++) {
            float value = FACTOR * x[min(i + v, n - 1)] + EXTRA;
            if (V == 16 ? i + V <= n : i + v < n) STORE;
        }
    }""".replace("STORE", "y[i + v] = V == 4 ? value + 0.01f : V == 3 ? value * 1.00001f : value"),
    {
        "kernel": "twice",
        "parameters": {"V": [1, 3, 4, 16]},  # 3 rounds otherwise, 4 is off, 16 drops a tail
        "baseline": {"V": 1},
        "sizes": [{"n": 64}],
        "global": "ceil_div(n, V)",
        "local": 1,
        "arguments": {"x": {"count": "n"}, "y": {"count": "n"}},
    },
)
# Its text does not show that `y` is never read.
ALIASED = problem(
    TWICE.code.replace("twice", "aliased").replace("y[i + v] =", "*(y + i + v) ="),
    TWICE.spec.model_copy(update={"kernel": "aliased"}),
)
# The sum of its terms is about 0, so rounding errors are far more than a share of it.
CANCEL = problem(
    """
    kernel void cancel(int n, global const float* x, global float* y) {
        volatile int delay = 0;
        for (int i = 0; i < (FAST ? 0 : 4000000); i++) delay++;
        y[0] = x[0] + x[1] + (FAST ? 1e-7f : 0);
        y[1] = x[0];
    }""",
    {
        "kernel": "cancel",
        "parameters": {"FAST": [0, 1]},
        "baseline": {"FAST": 0},
        "sizes": [{"n": 2}],
        "global": 1,
    },
)
TYPED = problem(
    """
    kernel void typed(global int* a, float scale) {
        a[get_global_id(0)] = scale * sizeof(TYPE) + N;
    }""",
    {
        "kernel": "typed",
        "parameters": {"TYPE": ["unsigned short"], "SCALE": ["1.5f"]},
        "sizes": [{"n": 8}],
        "size_macros": {"N": "n"},
        "global": "n - 1",
        "offset": 1,
        "arguments": {"scale": {"value": "SCALE"}},
    },
)


def program_key(source):
    """FNV-1a, of no options and the text."""
    key = 0xCBF29CE484222325
    for byte in b"\0" + source.encode():
        key = (key ^ byte) * 0x100000001B3 % 2**64
    return f"{key:016x}"


def write_launchable(folder):
    """Returns the include folder."""
    fleet = Fleet(folder)
    bump = without_spec(
        "bump", "kernel void bump(global int* a, int by) { a[get_global_id(0)] += by; }"
    )
    broken = problem(
        "#error never builds\nkernel void broken() {}", {"kernel": "broken", "global": 1}
    )
    fleet.shortlist(ADD, (), {"n": 8}, *({"MODE": mode} for mode in range(4)))
    fleet.shortlist(TOTAL, (), {"n": 8}, {"GROUP": 8})
    fleet.shortlist(bump, (), {"x": 64}, {"LOCAL_X": 0, "LOCAL_Y": 0, "LOCAL_Z": 0})
    huge = {"LOCAL_X": 1 << 20, "LOCAL_Y": 1, "LOCAL_Z": 1}
    for vendor in ("NVIDIA", "Honest"):
        fleet.shortlist(bump, ("other", vendor, "", "Vast"), {"x": 1 << 20}, huge)
    fleet.shortlist(bump, (), {"x": 20}, {"LOCAL_X": 4, "LOCAL_Y": 1, "LOCAL_Z": 1})
    for each in (TWICE, ALIASED):
        fleet.shortlist(each, (), {"n": 64}, *({"V": v} for v in (16, 4, 3, 1)))
    fleet.shortlist(CANCEL, (), {"n": 2}, {"FAST": 1}, {"FAST": 0})
    fleet.shortlist(TYPED, (), {"n": 8}, {"TYPE": "unsigned short", "SCALE": "1.5f"})
    fleet.refuse(TOTAL, (), {"n": 1001})
    fleet.shortlist(broken, (), {}, {})
    fleet.shortlist("foreign", (), {}, {"A": 1})
    fleet.embed("untuned", "kernel void untuned() {}")
    with add_recorded(fleet, program_key(SHIFT)):
        return fleet.write()
