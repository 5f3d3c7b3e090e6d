from extract.harness import Corpus, kernel
from hypothesis import given
from hypothesis import strategies as st

from tunesmith.extract.messy_text.prose import recover
from tunesmith.syntax.includes import Document

ANSWER = r"""
Sure! Here's what you'd write (note the `__kernel void name(...)` syntax, and the { braces):

# define the helpers first

```c
#include <stdio.h>
#define N 4
typedef struct { float x; } point;
float norm(point p) { return p.x * N; }
```

1. Then the kernel:

   ```opencl
   __attribute__((reqd_work_group_size(8, 1, 1)))
   __kernel void first(__global point* p, __global float* out) {
       // it's done: }
       out[0] = norm(p[0]) + later(1);
   }
   float later(float x) { return x; }
   ```

```c
__kernel void cut(__global int* a) {
    for (int i = 0; i < 4; i++) { /* and the
```

Inline, kernel void shadows(global int* a, int N) { a[0] = N; } works too. Better:

#define N 8
#define GROUP(n) __attribute__((reqd_work_group_size(n, 1, 1)))
// kernel void commented(global int* a) {}
GROUP(2)
kernel void first(global float* out) { out[0] = N; }

```cpp
const char* source = "kernel void quoted(global int* a) {\n"
                     "  a[0] = 1;\n"
                     "}\n";
int main() { return run(source); }
```
<|endoftext|>kernel void stranger(global int* a) { a[0] = N; }
kernel void last(global int
"""


def test_a_language_models_answer(tmp_path):
    corpus = Corpus(tmp_path, {"answer.md": ANSWER})
    assert [each.name for each in corpus.all] == ["first", "first", "quoted", "shadows"]
    earlier, revised = sorted(corpus.all[:2], key=lambda each: -len(each.code))
    assert earlier.symbols == ("first", "later", "norm", "point") and "N 4" in earlier.code
    assert earlier.signatures["first"].required_local_size == (8, 1, 1)
    assert revised.code.startswith("#define N 8\n") and revised.symbols == ("first",)
    assert revised.signatures["first"].required_local_size == (2, 1, 1)
    statuses = {name: row["status"] for name, row in corpus.rejected.items()}
    assert statuses == {"cut": "truncated", "last": "truncated", "stranger": "needs_defines"}
    line = ANSWER[: ANSWER.index("GROUP(2)")].count("\n") + 1
    assert {"line": line} in corpus.query(
        f"SELECT line FROM origins WHERE kernel_id='{revised.id}'"
    )


WHOLE = kernel("cut", "if (a[0]) { printf(\"}\"); } /* note */ // more\n    a[0] = '{';")
NOISE = st.one_of(
    st.sampled_from(
        ["```", "```c", "It's (nearly", 'a "quote', "# Title", "{", "if (x) {", "/* a"]
    ),
    st.sampled_from(["#define A 1 /* cut", "#pragma unroll //*/"]),
    st.integers(1, len(WHOLE) - 2).map(lambda end: WHOLE[:end]),
)


@given(st.lists(st.tuples(st.lists(NOISE, max_size=3), st.booleans()), min_size=1, max_size=4))
def test_intact_kernels_are_recovered_whatever_surrounds_them(layout):
    text, intact = "", []
    for number, (noise, fenced) in enumerate(layout):
        intact.append(kernel(f"k{number}", f"a[0] = {number}; /* }} */").rstrip())
        text += "\n".join([*noise, f"```\n{intact[-1]}\n```" if fenced else intact[-1], ""])
    found = [part.text for part in recover("s", text, 1, None) if isinstance(part, Document)]
    assert [each for each in found if "cut" not in each] == intact
