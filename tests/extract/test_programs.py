"""Programs that are joined from several files, and the macros that users give them."""

import pytest
from extract.harness import Corpus, kernel

from tunesmith.devices.identity import Device
from tunesmith.devices.macros import device_options
from tunesmith.errors import InputError, TunesmithError
from tunesmith.settings.sources import Source

PARTS = {
    "common.opencl": 'R"(\n#ifndef BITS\n#define BITS 32\n#endif\n)"',
    "types.inc": "#if BITS == 64\ntypedef double2 real;\n#else\ntypedef float real;\n#endif",
    "level/k_part2.cl": "#define ONE 1\n",
    "level/k_part9.cl": "real next(real x) { return x + ONE * TILE; }\n",
    "level/k_part10.cl": kernel("k", "a[0] = next(a[0]);", "global real* a") + kernel("other"),
    "rival/k.cl": "float next(float x) { return 0; }\n" + kernel("rival"),
}
PROGRAM = ["common.opencl", "types.inc", "k_part*.cl"]
SPEC = "kernel: k\nparameters: {TILE: [8, 16]}\narguments: {a: {count: 4, type: real}}\n"


def test_a_spec_states_the_files_of_its_program(tmp_path):
    variants = {"single": {"defines": {"BITS": 32}}, "wide": {"defines": {"BITS": 64}}}
    files = PARTS | {"k.tune.yaml": f"{SPEC}program: {PROGRAM}"}
    corpus = Corpus(tmp_path, files, variants=variants)
    assert [(each.name, each.variant) for each in corpus.all] == [
        *(("k", "single"), ("k", "wide"), ("other", ""), ("rival", "")),
    ]
    assert [each.spec.arguments["a"].type for each in corpus.all[:2]] == ["float", "double2"]
    assert corpus.all[0].origin == "level/k_part10.cl" and not corpus.rejected
    only = Corpus(tmp_path, only_with_specs=True)
    assert [*only.kernels] == ["k"] and only.parsed == 1


def test_a_source_states_the_files_of_its_program(tmp_path):
    corpus = Corpus(tmp_path, PARTS | {"k.tune.yaml": SPEC}, program=PROGRAM)
    assert {*corpus.kernels} == {"k", "other", "rival"} and not corpus.errors("k", TILE=8)


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("[common.opencl, type.inc]", "program: no file .* `type.inc`; did you mean `types.inc`"),
        ("['k*.cl']", "may be any of level/k_part10.cl"),
        ("[common.opencl]", "program: these files do not define k"),
    ],
)
def test_a_wrong_list_of_files_is_an_error(tmp_path, program, message):
    with pytest.raises(InputError, match=message):
        Corpus(tmp_path, PARTS | {"k.tune.yaml": f"{SPEC}program: {program}"})


def test_a_kernel_that_lacks_another_files_macro_is_told_of_program(tmp_path):
    files = {"a.cl": "#define N 4\n" + kernel("first"), "b.cl": kernel("second", "a[0] = N;")}
    reason = Corpus(tmp_path, files).rejected["second"]["reason"]
    assert reason.endswith("joins it with a.cl, list its files under `program`")


def test_a_stated_program_borrows_nothing(tmp_path):
    spec = f"{SPEC}program: [types.inc, k_part10.cl]"
    reason = Corpus(tmp_path, PARTS | {"k.tune.yaml": spec}).rejected["k"]["reason"]
    assert "'next'" in reason and "add its file to `program`" in reason


@pytest.mark.parametrize(
    ("vendor", "kind", "architecture", "width"),
    [
        ("NVIDIA Corporation", "gpu", "SM9.0", 3),
        ("NVIDIA", "gpu", "SM6.1", 1),
        ("Arm", "gpu", "", 2),
        ("AMD", "cpu", "", 1),
    ],
)
def test_defines_depend_on_the_device(tmp_path, vendor, kind, architecture, width):
    text = "#ifndef W\n#define W 0\n#endif\n" + kernel("k", "int check[W == WANT ? 1 : -1];")
    spec = "kernel: k\nparameters: {WANT: 1}\ndevice_defines: {gpu and (amd or arm): {W: 2}}"
    by_device = {"nvidia and compute_capability >= 70": {"W": 3}}
    corpus = Corpus(
        tmp_path, {"k.cl": text, "k.tune.yaml": spec}, defines={"W": 1}, device_defines=by_device
    )
    device = Device(type=kind, vendor=vendor, architecture=architecture, name="Any")
    options = device_options(corpus.kernels["k"].code, device).split()
    macros = dict(option.removeprefix("-D").split("=") for option in options)
    assert [want for want in (1, 2, 3) if not corpus.errors("k", WANT=want, **macros)] == [width]


def test_a_devices_define_may_not_name_a_parameter(tmp_path):
    files = {"k.cl": kernel("k", "a[0] = TILE;"), "k.tune.yaml": SPEC}
    with pytest.raises(InputError, match=r"parameters\.TILE: is also a define"):
        Corpus(tmp_path, files, device_defines={"gpu": {"TILE": 8}})


def test_a_misspelt_condition_is_an_error():
    with pytest.raises(ValueError, match=r"`nvida` is no vendor.* mean `nvidia`"):
        Source(path="here", device_defines={"nvida": {"W": 1}})


def test_a_define_takes_effect_or_is_refused_by_name(tmp_path):
    check = "int check[N == 3 ? 1 : -1];"
    files = {
        "plain.cl": "#define N 2\n" + kernel("plain", check),
        "default.cl": "#ifndef N\n#define N 2\n#endif\n" + kernel("guarded", check),
        "same.cl": "#define N 3 // as given\n" + kernel("same", check),
        "undone.cl": "#ifdef N\n#undef N\n#endif\n#define N 2\n" + kernel("undone", "a[0] = N;"),
        "device.cl": "#define W 1\n" + kernel("by_device", "a[0] = W;"),
    }
    corpus = Corpus(tmp_path, files, defines={"N": 3}, device_defines={"gpu": {"W": 2}})
    assert {*corpus.kernels} == {"plain", "guarded", "same"}
    assert "#define N 2" in corpus.kernels["guarded"].code  # its measurements stay valid
    assert "undone.cl:4: the define `N` has no effect" in corpus.rejected["undone"]["reason"]
    assert "device.cl:1: the define `W` has no effect" in corpus.rejected["by_device"]["reason"]


@pytest.mark.parametrize(
    ("path", "others"), [("", {}), ("k.cu", {}), ("", {"j.cl": kernel("j"), "k.tune.yaml": SPEC})]
)
def test_cuda_gets_a_message(tmp_path, path, others):
    with pytest.raises(TunesmithError, match=r"k\.cu: it is CUDA"):
        Corpus(
            tmp_path,
            {"k.cu": "__global__ void k(int* a) { a[threadIdx.x] = 1; }"} | others,
            path=path,
        )
