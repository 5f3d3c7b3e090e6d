import json

import pytest
from extract.harness import Corpus, kernel, write

from tunesmith.errors import InputError
from tunesmith.extract.parsing.answers import Answers
from tunesmith.extract.with_specs import excerpts

TILED = kernel("k", "a[0] = TILE;")
SPEC = "kernel: k\nparameters: {TILE: [8, 16]}\n"


def test_parameters_stay_undefined_and_defines_are_baked(tmp_path):
    files = {
        "k.cl": "#define TILE 4\n"
        + kernel("k", "a[0] = TILE * SCALE;", "global REAL* a")
        + kernel("neighbour", "a[0] = TILE;"),
        "k.tune.yaml": SPEC + "baseline: {TILE: 16}\ndefines: {SCALE: 2}\n"
        "variants: {single: {defines: {REAL: float}}, twice: {defines: {REAL: double}}}",
    }
    corpus = Corpus(tmp_path, files, defines={"TILE": 1, "SCALE": 9, "IDLE": 0})
    single, twice, neighbour = corpus.all
    assert (single.variant, twice.variant) == ("single", "twice")
    assert twice.code.startswith("#define SCALE 2\n#define REAL double\nkernel")
    assert twice.signatures["k"].parameters[0].type.scalar == "double"
    assert twice.spec.defines == {"SCALE": "2", "REAL": "double"} and not twice.spec.variants
    assert twice.spec.baseline == {"TILE": 16}
    assert neighbour.spec is None and "#define TILE 16" in neighbour.code
    assert not corpus.rejected


def test_launches_make_one_row(tmp_path):
    spec = """
kernel: total
arguments: {a: {count: 4}, between: {count: 4, scratch: true}}
launches:
  - {kernel: first, global: 4, arguments: {out: between}}
  - {kernel: second, global: 1, arguments: {a: between}}
"""
    text = kernel("first", "", "global int* a, global int* out") + kernel("second") + kernel("idle")
    corpus = Corpus(tmp_path, {"sum.cl": text, "sum.tune.yaml": spec})
    assert {*corpus.kernels} == {"total", "idle"}
    assert [*corpus.kernels["total"].signatures] == ["first", "second"]
    assert corpus.kernels["total"].symbols == ("first", "second")


def test_a_spec_finds_its_kernel(tmp_path):
    write(tmp_path, {"specs/any.tune.yaml": SPEC + "file: b/k.cl"})
    files = {"a/k.cl": TILED, "a/k.tune.yaml": SPEC, "b/k.cl": TILED + " ", "c/k.cl": kernel("k")}
    files["b/k.cl"] = kernel("k", "a[1] = TILE;")
    corpus = Corpus(tmp_path, files, specs=[tmp_path / "specs"])
    assert [(each.origin, bool(each.spec)) for each in corpus.all] == [
        ("a/k.cl", True),
        ("b/k.cl", True),
        ("c/k.cl", False),
    ]


def test_a_single_file_ignores_the_specs_of_its_neighbours(tmp_path):
    files = {"k.cl": TILED, "k.tune.yaml": SPEC, "j.cl": kernel("j"), "j.tune.yaml": "kernel: j"}
    (only,) = Corpus(tmp_path, files, path="k.cl").all
    assert only.spec.parameters == {"TILE": (8, 16)}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"s.tune.yaml": "kernel: kk"}, "kernel: the source has no kernel `kk`; did you mean `k`?"),
        ({"s.tune.yaml": SPEC + "arguments: {aa: {count: 1}}"}, "arguments.aa: .* mean `a`"),
        ({"s.tune.yaml": "kernel: z", "s.cl": ""}, "the source has no kernel `z`"),
        ({"s.tune.yaml": "kernel: z", "z.cl": kernel("z").encode("utf-16")}, "z.cl was not read"),
        ({"s.tune.yaml": SPEC + "file: no.cl"}, "file: no file of the source ends in `no.cl`"),
        ({"s.tune.yaml": SPEC, "j.cl": kernel("k")}, "more than once .* add `file:`"),
        ({"s.tune.yaml": SPEC, "r.tune.yaml": SPEC}, "is for `k` too"),
    ],
)
def test_a_spec_that_fits_no_kernel_is_an_error(tmp_path, files, message):
    with pytest.raises(InputError, match=rf"s\.tune\.yaml: .*{message}"):
        Corpus(tmp_path, {"k.cl": TILED, **files})


@pytest.mark.parametrize(
    "text", [kernel("k", "a[0] = TILE +;"), "kernel void k(global int* a) { a[0] = TILE;"]
)
def test_a_broken_kernel_with_a_spec_is_reported(tmp_path, text):
    corpus = Corpus(tmp_path, {"k.cl": text, "k.tune.yaml": SPEC, "j.cl": kernel("j")})
    assert [*corpus.kernels] == ["j"]
    assert any("Left out k: k.cl:" in message for message in corpus.log)


def test_a_kernel_that_its_spec_names_through_a_define(tmp_path):
    files = {"k.cl": kernel("NAME"), "k.tune.yaml": "kernel: chosen\ndefines: {NAME: chosen}"}
    assert [*Corpus(tmp_path, files).kernels] == ["chosen"]


def test_a_spec_chooses_the_language_version(tmp_path):
    files = {"k.cl": kernel("k", "generic int* p = a; *p = N;")}
    files["k.tune.yaml"] = "kernel: k\noptions: [-cl-std=CL2.0 -DN=3, -cl-mad-enable]"
    assert [*Corpus(tmp_path, files).kernels] == ["k"]


def test_a_t1_problem_gives_its_arguments_by_position(tmp_path):
    buffer = {"Name": "vector", "Type": "int32", "MemoryType": "Vector", "Size": "64"}
    problem = {
        "ConfigurationSpace": {"TuningParameters": [{"Name": "TILE", "Values": "[8, 16]"}]},
        "KernelSpecification": {
            "KernelName": "k",
            "KernelFile": "../k.cl",
            "GlobalSize": {"X": "64"},
            "LocalSize": {"X": "TILE"},
            "Arguments": [buffer],
        },
    }
    write(tmp_path, {"problem.json": json.dumps(problem)})
    (only,) = Corpus(tmp_path, {"k.cl": TILED}, specs=[tmp_path / "problem.json"]).all
    assert only.spec.parameters == {"TILE": (8, 16)} and str(only.spec.arguments["a"].count) == "64"


def test_many_specs_for_one_file_each_parse_a_small_part_of_it(tmp_path, monkeypatch):
    files = {"all.cl": "#define FAST 1\n#ifndef MODE\n#define MODE 0\n#endif\n"}
    for n in range(20):
        files["all.cl"] += (
            f"#define CALL{n}(w) PASTE(helper{n}_, w)\n#define PASTE(a, b) a##b\n"
            + "".join(f"int helper{n}_{w}() {{ return {w}; }}\n" for w in (1, 2, 3))
            + kernel(f"k{n}", f"\n#if MODE\na[0] = CALL{n}(W{n})() {'+' * (n == 7)};\n#endif")
        )
        spec = f"kernel: k{n}\nparameters: {{W{n}: [1, 2]}}\ndefines: {{MODE: FAST}}"
        files[f"k{n}.tune.yaml"] = spec
    sizes = []
    answer = Answers.to
    monkeypatch.setattr(
        Answers, "to", lambda self, all: sizes.extend(len(r.text) for r in all) or answer(self, all)
    )
    narrowed = Corpus(tmp_path / "narrowed", files)
    assert sum(size > len(files["all.cl"]) / 4 for size in sizes) == 2
    monkeypatch.setattr(excerpts, "_WORTHWHILE", 1000)
    whole = Corpus(tmp_path / "whole", files)
    assert len(whole.all) == 19 and narrowed.all == whole.all
    assert narrowed.rejected == whole.rejected and "all.cl:" in whole.rejected["k7"]["reason"]
