"""Parameters that are no plain lists of integers, and what the compiler is told of them."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tunesmith.devices.identity import Limits
from tunesmith.errors import TunesmithError
from tunesmith.expressions import LIMIT, code_of
from tunesmith.specs.loading import load_spec, spec_from
from tunesmith.specs.problem import Problem
from tunesmith.specs.space import Space


@pytest.fixture
def spec_of(tmp_path):
    def load(*lines):
        path = tmp_path / "k.tune.yaml"
        path.write_text("\n".join(["kernel: k", "sizes: [{n: 64}]", *lines]))
        return load_spec(path)

    return load


def problem_of(spec, code):
    return Problem(id="1", name="k", origin="", code=code, signatures={}, spec=spec)


def valid(spec, limits=None):
    space = Space(spec.parameters, spec.constraints_on(limits), spec.sizes[0])
    rows = (tuple(row) for batch in space.batches() for row in batch.tolist())
    return {tuple(space.parameters_of(row).values()) for row in rows}


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("[float, unsigned int, '']", ("float", "unsigned int", "")),
        ("[0.5, 1e-3, 1.0, 0.5f, 1]", (0.5, 0.001, 1.0, "0.5f", 1)),
        ("[true, false, 1]", (1, 0)),
        ("[on, NULL, '16', 0x10, 0x9E3779B9]", ("on", "NULL", 16, "0x9E3779B9")),
        ("{from: 16, to: 200, times: 2}", (16, 32, 64, 128)),
        ("{from: -2, to: 4, step: 3}", (-2, 1, 4)),
        ("{from: 1, to: 3}", (1, 2, 3)),
        ("double", ("double",)),
    ],
)
def test_values_are_read_as_typed_and_survive_storage(spec_of, typed, values):
    problem = problem_of(spec_of(f"parameters: {{P: {typed}}}"), "P")
    stored = Problem.model_validate_json(problem.model_dump_json())
    assert repr(problem.spec.parameters["P"]) == repr(stored.spec.parameters["P"]) == repr(values)


def test_python_may_give_generators_and_arrays():
    given = {
        "A": (i for i in range(2)),
        "B": 2 ** np.arange(2),
        "C": [np.float32(0.5), np.bool_(True)],
    }
    spec = spec_from({"kernel": "k", "parameters": given}, Path("spec"))
    assert repr(spec.parameters) == repr({"A": (0, 1), "B": (1, 2), "C": (0.5, 1)})


def test_constraints_compare_text_and_reals(spec_of):
    spec = spec_of(
        "parameters: {T: [float, long  long, if], EPS: [-0.5, 0.0, 0.25, 2.0], G: [1, 2]}",
        "constraints:",
        """- T in ('long long', "if") and -1.0 < EPS <= 0.25""",
        "- G == (2 if T == 'if' else 1) && EPS != 0.0",
    )
    assert valid(spec) == {
        (t, e, g) for t, g in [("long  long", 1), ("if", 2)] for e in (-0.5, 0.25)
    }
    assert spec.baseline == {"T": "long  long", "EPS": -0.5, "G": 1}


@given(*[st.floats(allow_nan=False, allow_infinity=False, width=32)] * 2)
def test_the_codes_of_reals_keep_their_order(a, b):
    assert (code_of(a) < code_of(b)) == (a < b)
    assert abs(code_of(a)) < LIMIT


def test_a_constraint_may_name_the_limits_of_the_device(spec_of):
    spec = spec_of("parameters: {G: [1, 2, 4]}", "constraints: G * 100 <= device.local_memory")
    limits = Limits.model_construct(local_memory=256)
    assert (valid(spec, limits), valid(spec)) == ({(1,), (2,)}, {(1,), (2,), (4,)})


def test_options_hold_parameters_sizes_and_a_variants_own(spec_of):
    spec = spec_of(
        "parameters: {T: [unsigned int], MATH: ['', -cl-mad-enable], R: [32], G: [4]}",
        "options: [$MATH, -cl-nv-maxrregcount=$R, -I$HOME]",
        "size_macros: {QUARTER: n / 4}",
        "variants: {plain: {}, quiet: {options: -w}}",
    )
    problem = problem_of(spec.for_variant("quiet"), "T x[QUARTER];")
    rest = "-cl-nv-maxrregcount=32 -I$HOME -w -DT=unsigned/**/int -DQUARTER=2"
    assert problem.build_options(spec.baseline, {"n": 8}) == rest
    changed = spec.baseline | {"MATH": "-cl-mad-enable"}
    assert problem.build_options(changed, {"n": 8}) == f"-cl-mad-enable {rest}"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("constraints: T == 'flaot'", r"`T` is compared with what is none of its values"),
        ("constraints: E == 1", r"`E` is compared with what is none of its values \(1.0, 2.5"),
        ("constraints: E < 2", r"write its values and the bound as reals"),
        ("constraints: G < 2.5", r"a real or a text can only be compared with a parameter"),
        ("global: n * E", r"global: in `n \* E`, `E` is not an integer"),
        ("global: device.compute_units", r"only `constraints` may name"),
        ("constraints: G < device.local_mem_size", r"did you mean `device.local_memory`"),
        ("size_macros: {N: n * G}", r"size_macros: may depend on sizes only"),
        ("options: -D G=2", r"options: defines `G`, which is a parameter"),
        ("global: n\noffset: [1, 1]", r"offset: give `offset` 1 dimensions"),
        ("arguments: {x: {type: T}}", r"arguments.x.type: is a parameter"),
        ("arguments: {x: {fill: [a.npy, b.npy]}}", r"x.fill: a list has one `.npy` file for each"),
        ("arguments: {x: {fill: x_$n.npy}}", r"there is no file .*x_64.npy"),
        ("arguments: {x: [1, [two]]}", r"list the members as numbers"),
        ("  P: {from: 1, to: 99999999999}", r"yaml:7: parameters.P: .*at most 100000"),
        ("  P: {from: 0, to: 8, times: 2}", r"`from` must be at least 1"),
        ("  P: {from: 1, to: 8, stpe: 2}", r"did you mean `step`"),
        ("  P: {from: 0.1, to: 0.5}", r"list reals one by one"),
        ("  P: ['\"quoted\"']", r"without quotes"),
    ],
)
def test_a_misuse_is_refused_with_its_remedy(spec_of, line, message):
    with pytest.raises(TunesmithError, match=message):
        spec_of("parameters:", "  T: [float, double]", "  E: [1.0, 2.5]", "  G: [1, 2]", line)
