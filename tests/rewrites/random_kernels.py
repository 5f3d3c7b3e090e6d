"""Random kernels that are free of races and stay in bounds, and try to mislead the analyses."""

from random import Random

SLOTS = 16  # of `out`, that each item owns
INPUTS = 2048
SIGNATURE = (
    "global const float* a, global const uint* keys, global float* out, global int* total, "
    "int w, int h, int n, float gain, read_only image2d_t picture, write_only image2d_t canvas"
)
_HELPERS = """
#define MINUS -
#define AT(i) a[(i) & 1023]
#define TWICE(statement) statement statement
typedef struct { float value; uint count; } Pair;
constant sampler_t edges = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
float half_of(float v) { return v * 0.5f; }
float peek(global const float* from, uint i) { return from[i & 255]; }
float pixel(read_only image2d_t from, sampler_t s, int2 at) { return read_imagef(from, s, at).y; }
void bump(float* v) { *v += 1; }
float take(float* v) { float f = *v; *v = 0; return f; }
void poke(global float* to, float v) { *to = v; }
void put(global float* to, int i, float v) { if (v < 0) return; i &= 7; to[i] = v; }
float row(global const float* from, int count) {
    if (count > 9) return -1;
    float f = 0;
    for (int i = 0; i < count; i++) f += *(from + i);
    return f;
}
void order(float* list, int count) {
    for (int i = 1; i < count; i++) {
        int j;
        float f = list[i];
        for (j = i - 1; j >= 0 && f < list[j]; j--) list[j + 1] = list[j];
        list[j + 1] = f;
    }
}
"""
# All items of a work-group reach these, and each reads what its neighbour has stored.
_MEETINGS = [
    """local float tile[8];
    int me = get_local_id(1) * get_local_size(0) + get_local_id(0);
    for (int round = 0; round < 2; round++) {
        tile[me] = f + a[x + round];
        barrier(CLK_LOCAL_MEM_FENCE);
        f += tile[(me + 1) % (get_local_size(0) * get_local_size(1))];
        barrier(CLK_LOCAL_MEM_FENCE);
    }""",
    """int next = get_group_id(0) * get_local_size(0) + (get_local_id(0) + 1) % get_local_size(0);
    for (int round = 0; round < n; round++) {
        out[own] += a[x + round];
        barrier(CLK_GLOBAL_MEM_FENCE);
        f += out[(y * w + next) * 16];
        barrier(CLK_GLOBAL_MEM_FENCE);
    }""",
]
_BY_GROUP = "q += get_local_id(0) + 3 * get_group_id(1) + get_num_groups(0) * get_local_size(1);"
_GUARDS = [
    "{body}",
    "if (x < w - 1 && y < h) {{ {body} }}",
    "if (x >= w - 2 || y == 1) return; {body}",
    "if (x == 0) {{ out[own] = 7; return; }} {body}",
    "if (keys[x] & 1) return; {body}",
    "if (y > 0) {{ {body} }} else out[own + 1] = a[x];",
]


class RandomKernel:
    def __init__(self, seed):
        self._random = random = Random(seed)
        self._counters = []
        # A plain kernel is one that every rewrite applies to; a wild one tests their refusals.
        self._is_wild = random.random() < 0.6
        start = random.choice(["", "", "", "", _BY_GROUP, random.choice(_MEETINGS)])
        self.depends_on_group = bool(start)
        if seed % 4 == 3:
            body = self._lone_loop()
        else:
            body = " ".join(self._statement(0) for _ in range(random.randint(2, 5)))
            body += (
                " out[own + 15] = f + g + p.value + t[1] + v.y; out[own + 14] = u + q + p.count;"
            )
            body += random.choice(["", " write_imagef(canvas, (int2)(x, y), v + f);"])
        self.code = f"""{_HELPERS}
kernel void k({SIGNATURE}) {{
    const int x = get_global_id(0), y = get_global_id(1);
    const int own = (y * {random.choice(["w", "get_global_size(0)"])} + x) * {SLOTS};
    float f = gain, g = 1, t[4] = {{0, 1, -1, 0.5f}};
    uint u = 3, q = 1;
    int i = 0;
    int2 at = (int2)(x, y + 1);
    float4 v = (float4)(0);
    Pair p = {{0, 0}};
    uchar narrow = 253 + x;
    {start}
    {random.choice(_GUARDS).format(body=body)}
}}"""

    def _pick(self, plain, wild=()):
        return self._random.choice([*plain, *(wild if self._is_wild else ())])

    def _counter(self):
        """From 0 to 15."""
        return self._random.choice(self._counters[-2:] or ["2"])

    def _integer(self):
        plain = ["x", "y", "n", "q", "5", self._counter(), "keys[y]"]
        return self._pick(plain, ["u", "keys[x]", "p.count", "(u & 1 ? x : n)", "as_uint(g)"])

    def _slot(self):
        plain = ["out[own]", "out[own + 1]", "out[2 + own]", f"out[own + {self._counter()}]"]
        return self._pick(plain, ["out[own + (u & 3)]", "out[own + n / 4]", "out[own + q % 2]"])

    def _real(self, depth=0):
        k = self._counter()
        if depth < 2 and self._random.random() < 0.5:
            left, right = self._real(depth + 1), self._real(depth + 1)
            lazy = f"({self._test()} ? {left} : {right})"
            return self._pick([f"({left} - {right})", f"{left} * {right}"], [lazy])
        plain = [f"a[y * 16 + {k}]", f"a[{k} * w + x]", f"a[x * 32 + {k} + 1]", "f", self._slot()]
        wild = ["g", "t[q & 1]", "v.x", "half_of(g)", f"peek(a, {self._integer()})"]
        wild += [f"a[(({self._pick(['at', 'at.yx', '(int2)(x)'])} - (int2)({k}, -1)) * 2).y]"]
        wild += [f"AT({self._integer()})", "(g-MINUS f)", f"(n < 0 ? a[{INPUTS} + x] : 1)"]
        plain += [f"*(a + ((x << 4) + {k}))", f"a[mad24(y, w, (int){k})]"]
        plain += [f"read_imagef(picture, edges, at + (int2)({k}, -1)).x"]
        wild += ["pixel(picture, edges, at.yx)", f"row(a + x, {self._pick(['3', 'n'])})"]
        wild += ["a[narrow + 2]", "a[(uchar)(narrow + 2)]", "t[1]"]
        return self._pick([*plain, "gain"], wild)

    def _test(self):
        return self._pick(["n > 3", "x > 2", "y & 1", f"{self._counter()} > 1"], ["u & 2", "f > 0"])

    def _statement(self, depth):
        choice = self._random.random()
        if depth < 2 and choice < 0.35:
            return self._loop(depth)
        if depth < 2 and choice < 0.45:
            otherwise = self._pick(["", f"else {self._block(depth)}"])
            return f"if ({self._test()}) {self._block(depth)} {otherwise}"
        real, slot, integer = self._real(), self._slot(), self._integer()
        plain = [f"{slot} += {real};", f"{slot} = {real};", f"f += {real};", f"q += {integer};"]
        plain += [f"out[own] -= {real};", f"{{ int to = x + {self._counter()}; g += a[to]; }}"]
        wild = [f"u = u * 3 + {integer};", f"t[u & 1] = {real};", f"v.xy += {real};", "bump(&g);"]
        wild += [f"p.value = {real};", "p.count++;", f"poke(out + own, {real});", "a += 1;"]
        wild += ["atomic_inc(total);", f"if ({self._test()}) return;", "TWICE(f -= a[q++ & 7];)"]
        wild += [f"{{ float f = {slot}; g += f; }}", f"{{ global float* r = &{slot}; *r += 1; }}"]
        wild += [f"switch ({integer} & 3) {{ case 0: f++; case 1: g = {real}; break; }}"]
        wild += [f"atomic_add(total + ({integer} & 1), q);", f"put(out + own, {integer}, {real});"]
        wild += [f"t[0] = {real}; order(t, 4);", f"f = take(&g); g += {real};", "narrow++;"]
        wild += ["{ int m = 0; for (int z = 0; z < 3; z++) t[m++] = a[x + z]; q += m; }"]
        jumps = [f"if ({self._test()}) {word};" for word in ("break", "continue")]
        return self._pick(plain, wild + jumps * bool(self._counters))

    def _lone_loop(self):
        """Its trips are independent, or only look so."""
        start, bound = self._pick(["1", "y"]), self._pick(["min(n, 7)", "7"])
        slots = ["out[own + 2 * j]", "out[own + 2 * j + 1]", "out[own + (j << 1)]"]
        traps = ["out[own + 2 * j + 2]", "out[own + j]", "out[own + j / 2]", "out[own + 3]", "f"]
        first, second = (self._pick(slots, traps if i else ()) for i in range(2))
        before = self._pick(["", "out[own] = gain;"], ["out[own + 4] += 1;", "g = out[own + 2];"])
        return f"""{before} for (int j = {start}; j < {bound}; j++) {{
            for (i = 0; i < n; i++) {first} += a[i * w + j] * g;
            {second} -= {first};
        }} {self._pick([""], ["out[own + 15] = i;", "out[own + 15] = f;"])}"""

    def _block(self, depth):
        count = self._random.randint(1, 3)
        return "{ " + " ".join(self._statement(depth + 1) for _ in range(count)) + " }"

    def _loop(self, depth):
        k = "i" if not self._counters and self._random.random() < 0.3 else f"k{depth}"
        first = k if k == "i" else self._pick([f"int {k}"], [f"long {k}"])
        bound = self._pick(
            ["n", "n", "min(n, 15)", "9", "3", "n - 20"], ["x % 5", "(int)(keys[x] & 7)"]
        )
        plain = [f"for ({first} = {start}; {k} < {bound}; {k}++)" for start in (0, 0, 1)]
        plain += [f"for ({first} = n / 4; {k} < 16; {k} += 5)"]
        plain += [f"for ({first} = 0; {k} <= {bound}; {k} += 2)"]
        plain += [f"for ({first} = {bound}; {k} >= 0; --{k})"]
        head = self._pick(plain, [f"{first} = 0; while (++{k} < {bound})"])
        self._counters.append(k)
        body = self._block(depth)
        self._counters.pop()
        return f"{{ {head} {body} }}"
