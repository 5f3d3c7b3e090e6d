import ast
from fractions import Fraction

import pytest
from defaults.foreign_files import write
from hypothesis import assume, given
from hypothesis import strategies as st

from tunesmith.errors import InputError
from tunesmith.expressions import Expression
from tunesmith.formats.t1.expressions import Translator
from tunesmith.formats.t1.problems import load_t1


def t1(values="[16, 32, 48]", condition="96 / W == 2 or W < 20", **kernel):
    return {
        "ConfigurationSpace": {
            "TuningParameters": [{"Name": "W", "Type": "uint", "Values": values}],
            "Conditions": [{"Parameters": ["W"], "Expression": condition}],
        },
        "KernelSpecification": {
            "Language": "OpenCL",
            "KernelName": "scale",
            "KernelFile": "src/scale.cl",
            "GlobalSize": {"X": "960 // W"},
            "LocalSize": {"X": "W"},
            **kernel,
        },
    }


def test_a_problem_becomes_a_spec(tmp_path):
    arguments = [
        {"Name": "a", "Type": "float4", "MemoryType": "Vector", "FillType": "Random"}
        | {"Size": "ProblemSize[0] + max(W)"},
        {"Type": "int32", "MemoryType": "Scalar", "FillValue": 7},
    ]
    options = ["-std=c++11", "-DREAL=float -cl-mad-enable"]
    content = t1(
        ProblemSize=[100], GridDivX=["W", "2"], Arguments=arguments, CompilerOptions=options
    )
    spec = load_t1(write(tmp_path / "scale.json", content))
    values = spec.sizes[0] | {"W": 16}
    assert (spec.kernel, spec.file, spec.baseline) == ("scale", "scale.cl", {"W": 16})
    assert [extent.value(values) for extent in spec.global_size] == [64, 1, 1]
    assert (spec.defines, spec.options) == ({"REAL": "float"}, ("-cl-mad-enable",))
    buffer, scalar = spec.arguments.values()
    assert (buffer.count.value(values), buffer.type, buffer.fill) == (148 * 4, "float", "random")
    assert scalar.value.value({}) == 7
    assert [w for w in (16, 32, 40, 48) if spec.constraints[0].holds({"W": w})] == [16, 48]


def test_defaults_that_break_the_conditions_are_set_aside(tmp_path):
    for default, baseline in ((48, 48), (32, 16)):
        content = t1()
        content["ConfigurationSpace"]["TuningParameters"][0]["Default"] = default
        assert load_t1(write(tmp_path / "scale.json", content)).baseline == {"W": baseline}


def test_texts_and_reals_are_values_and_can_be_compared(tmp_path):
    content = t1(condition="(T == 'half') == (E >= 0.5) and T not in ['long']")
    content["ConfigurationSpace"]["TuningParameters"] += [
        {"Name": "T", "Values": ["long", "half", "float"]},
        {"Name": "E", "Values": "[0.25, 1]"},
    ]
    spec = load_t1(write(tmp_path / "scale.json", content))
    pairs = [{"T": t, "E": e} for t in spec.parameters["T"] for e in spec.parameters["E"]]
    assert [*filter(spec.constraints[0].holds, pairs)] == [
        {"T": "half", "E": 1.0},
        {"T": "float", "E": 0.25},
    ]


@pytest.mark.parametrize(("kind", "expected"), [("OpenCL", 60), ("CUDA", 960)])
def test_cuda_counts_groups(tmp_path, kind, expected):
    spec = load_t1(write(tmp_path / "scale.json", t1(GlobalSizeType=kind)))
    assert spec.global_size[0].value({"W": 16}) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[1] + list(range(8, 25, 8))", [1, 8, 16, 24]),
        ("[2**i for i in range(5) if i not in (1, 2)]", [1, 8, 16]),
        ("[True, False, -4 / 2]", [1, 0, -2]),
        ("[i / 4 for i in (1, 4)] + [1e-3]", [0.25, 1.0, 0.001]),
        ("['float', \"half\"] + [true]", ["float", "half", 1]),
    ],
)
def test_value_lists(text, expected):
    assert Translator({}).values(text) == expected


@pytest.mark.parametrize(
    "values",
    ["__import__('os').mkdir('made')", "range(10**15)", "[None]", "['a' * 2]", "[9**9**9]", "[1,"],
)
def test_other_python_is_refused_with_its_line(tmp_path, monkeypatch, values):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"json:7: ConfigurationSpace.TuningParameters.0.Values"):
        load_t1(write(tmp_path / "scale.json", t1(values)))
    assert not (tmp_path / "made").exists()


_OPERATORS = st.sampled_from(["+", "-", "*", "/", "//", "%", "<", ">=", "==", "and", "or"])
_TEXTS = st.recursive(
    st.sampled_from(["a", "b", "two"]),
    lambda inner: st.builds("({} {} {})".format, inner, _OPERATORS, inner),
    max_leaves=5,
)


class _Exact(ast.NodeTransformer):
    def visit_BinOp(self, node):
        self.generic_visit(node)
        node.left = ast.Call(ast.Name("Fraction", ast.Load()), [node.left], [])
        return node


@given(_TEXTS, st.integers(-9, 9), st.integers(-9, 9))
def test_translation_agrees_with_python(text, a, b):
    values = {"a": a, "b": b, "two": 2}
    try:
        expected = eval(
            ast.unparse(_Exact().visit(ast.parse(text))), {"Fraction": Fraction}, values
        )
    except ZeroDivisionError:
        assume(False)
    assert Expression(Translator({}).integer(text)).value(values) == int(expected)
    assert Expression(Translator({}).condition(text)).holds(values) == bool(expected)


def test_a_random_fill_is_bounded_and_a_relative_comparison_has_a_floor(tmp_path):
    vector = {"Name": "a", "Type": "float", "MemoryType": "Vector", "Size": "8"}
    relative = {"ValidationMethod": "SideBySideRelativeComparison", "ValidationThreshold": 0.01}
    content = t1(
        Arguments=[vector | {"FillType": "Random", "FillValue": 40}], ReferenceArguments=[relative]
    )
    spec = load_t1(write(tmp_path / "scale.json", content))
    assert spec.arguments["a"].range == (0, 40)
    assert (spec.tolerance.relative, spec.tolerance.absolute) == (0.01, 1e-4)
