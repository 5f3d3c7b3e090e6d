"""What a spec can ask of one kernel's text, through the function that the Python API calls."""

from pathlib import Path

import pytest
from extract.harness import kernel

from tunesmith.errors import InputError
from tunesmith.extract.single import extract_kernel
from tunesmith.specs.loading import spec_from

CXX = """
namespace maths { template <int F, typename T> T times(T x) { return F * x; } }
using namespace maths;
struct Pair { int a, b; int sum() const; };
int Pair::sum() const { return a + b; }
Pair operator+(Pair l, Pair r) { return {l.a + r.a, l.b + r.b}; }
template <typename T> T same(T x) { return x; }
kernel void other(global int* a) {}
"""


def extract(code, **spec):
    return extract_kernel(code, spec_from({"kernel": "k"} | spec, Path("k.tune.yaml")))


@pytest.mark.parametrize("standard", ["CLC++", "CLC++2021"])
@pytest.mark.parametrize("frame", ["{}", 'extern "C" {{ {} }}'])
def test_cxx_keeps_all_but_the_other_kernels(standard, frame):
    own = kernel("k", "Pair p{1, 2}; a[0] = same(times<N>((p + p).sum()));")
    found = extract(CXX + frame.format(own), parameters={"N": 2}, options=f"-cl-std={standard}")
    assert all(line in found.code for line in CXX.splitlines()[:-1]) and "other" not in found.code
    assert [each.name for each in found.signatures["k"].parameters] == ["a"]


@pytest.mark.parametrize("standard", ["CL2.0", "CL3.0"])
def test_atomics_and_bools_have_their_plain_types(standard):
    types = "typedef struct { bool on; struct { atomic_uint n[2]; } in; } S;\n"
    parameters = "global atomic_int* a, local atomic_ulong* l, global bool* b, global S* s"
    found = extract(types + kernel("k", "", parameters), options=f"-cl-std={standard}")
    a, local, flag, struct = (each.type for each in found.signatures["k"].parameters)
    assert (a.scalar, local.scalar, flag.spelling) == ("int", "ulong", "bool")
    members = [(each.name, each.offset, each.scalar, each.count) for each in struct.members]
    assert members == [("on", 0, "uchar", 1), ("in.n", 4, "uint", 2)]


def test_what_varies_is_not_written_into_the_code():
    helpers = "".join(f"int {name}(int x) {{ return x; }}\n" for name in ("add", "mul", "idle"))
    found = extract(
        helpers + kernel("k", "T x = OP(WIDTH) * EPS; a[n + HALF] = x + FIXED;"),
        parameters={"T": ["float", "unsigned int"], "OP": ["add", "mul"], "EPS": 0.5, "W": [1, 2]},
        options="-DWIDTH=$W -DFIXED=1",
        sizes=[{"n": 8}],
        size_macros={"HALF": "n / 2"},
    )
    assert found.symbols == ("add", "k", "mul")
    assert found.code.count("#define") == 1 and "#define FIXED 1" in found.code
    assert found.spec.size_macros_at({"n": 6}) == {"HALF": "3", "n": "6"}


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("int f(int N) { return N; }\n" + kernel("k", "*a = f(1);"), "code:1: the parameter `N`"),
        (kernel("k", "a[0] = N;", "global int* a, int N"), "code:1: the parameter `N` "),
        (kernel("k", "\n#if N == 2\nint b[N - 9];\n#endif"), "negative size"),
        (kernel("k", "a[0] = M;"), "'M'; give it under `defines`"),
        (kernel("kk"), "no kernel `k`; did you mean `kk`"),
        (CXX + kernel("k", "a[0] = maths::times<N>(1);"), r"-cl-std=CLC\+\+"),
        ("__global__ void k(int* a) { a[threadIdx.x] = N; }", "it is CUDA"),
    ],
)
def test_a_failure_names_its_cause(code, message):
    with pytest.raises(InputError, match=message):
        extract(code, parameters={"N": [2, 4]})


def test_an_unknown_type_is_an_error():
    with pytest.raises(InputError, match=r"arguments.a.type: `flaot` .* mean `float`"):
        extract(kernel("k"), arguments={"a": {"count": 1, "type": "flaot"}})
