import itertools
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tunesmith.expressions import Expression
from tunesmith.expressions.bounds import may_hold
from tunesmith.expressions.evaluation import evaluate
from tunesmith.specs import enumeration, solving
from tunesmith.specs.listed_space import ListedSpace
from tunesmith.specs.space import EmptySpaceError, Space

NAMES = "abcd"
NINE = {name: range(1, 11) for name in "abcdefghi"}
OPERATORS = [*"+-*/%&|^<>", "<<", ">>", "==", "!=", "<=", ">=", "and", "or"]
FORMS = [f"({{}} {operator} {{}})" for operator in OPERATORS]
FORMS += ["min({}, {})", "max({}, {})", "ceil_div({}, {})", "({} if {} else {})"]

numbers = st.integers(-4, 9) | st.sampled_from([61, 2**31, 2**52, 2**53 + 1, 2**62 - 1, -(2**61)])
texts = st.recursive(
    st.sampled_from([*NAMES, "n"]) | numbers.map("({})".format),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner, inner),
    max_leaves=12,
)
parameters = st.fixed_dictionaries(
    {name: st.lists(numbers, min_size=1, max_size=3, unique=True) for name in NAMES}
)


def space_of(parameters, *constraints, **constants):
    return Space(parameters, [Expression(text) for text in constraints], constants)


def listed(batches):
    return [tuple(row) for rows in batches for row in rows.tolist()]


@settings(max_examples=150)
@given(parameters, st.lists(texts, max_size=3))
def test_agrees_with_trying_every_point(parameters, constraints):
    space = space_of(parameters, *constraints, n=6)
    points = list(itertools.product(*space.values))
    valid = [point for point in points if point in space]
    assert sorted(listed(space.batches())) == sorted(valid)
    assert sorted(listed(space.batches(np.random.default_rng(0)))) == sorted(valid)
    assert list(itertools.compress(points, space.allows(np.array(points)))) == valid
    outcome = solving.first_or_conflict(space.parameters, space.constraints, space.constants)
    if valid:
        assert space.first() == outcome == valid[0]
        return
    named = [str(constraint) for constraint in outcome.constraints]
    assert not listed(space_of(parameters, *named, n=6).batches())
    for text in named:
        assert listed(space_of(parameters, *set(named) - {text}, n=6).batches())


@pytest.mark.parametrize("form", FORMS)
def test_bounds_never_rule_out_a_value_that_occurs(form):
    rng = np.random.default_rng(0)
    edges = [*range(-3, 5), 60, 2**52, 2**52 + 1, 2**53 + 1, 2**61, -(2**53) - 1, -(2**61)]
    for text in (form.format(*"abc"), form.format("(a - c)", "(b + c)", "a")):
        for _ in range(60):
            choices = {name: rng.choice(edges, rng.integers(1, 4)).tolist() for name in "abc"}
            points = np.array(list(itertools.product(*choices.values())))
            results, defined = evaluate(
                Expression(text).tree, dict(zip("abc", points.T, strict=True))
            )
            ranges = {name: (min(values), max(values)) for name, values in choices.items()}
            assert may_hold(Expression(f"{text} == n").tree, {"n": results[defined]}, ranges).all()


def test_a_walk_in_many_chunks_misses_and_repeats_nothing(monkeypatch):
    monkeypatch.setattr(enumeration, "WIDTH", 8)
    space = space_of({name: range(1, 7) for name in NAMES}, "a % d == 0", "a + b + c < 12")
    valid = [point for point in itertools.product(*space.values) if point in space]
    assert sorted(listed(space.batches(np.random.default_rng(1)))) == valid


def test_a_constraint_over_nine_parameters_is_pruned_early():
    space = space_of(NINE, "a + b + c + d + e + f + g + h + i == 84")
    assert space.first() == (4, *[10] * 8)
    batches = list(itertools.islice(space.batches(), 50))
    assert len(listed(batches)) == 3003


def test_the_first_shuffled_batch_covers_a_huge_space_evenly():
    space = space_of({f"p{i}": range(10) for i in range(20)}, "p0 + p19 == 9")
    rows = next(space.batches(np.random.default_rng(0)))
    for column in rows.T:
        assert np.bincount(column, minlength=10).min() > 0.05 * len(rows)


def test_an_empty_space_names_only_the_constraints_at_fault():
    space = space_of(NINE, "a <= b", "h > 2 * i", "b + c < 30", "i >= n", "a + i > 2", n=5)
    with pytest.raises(EmptySpaceError, match="loosen or remove") as caught:
        space.first()
    assert str(caught.value).split("`")[1::2] == ["h > 2 * i", "i >= n"]


def test_a_space_too_hard_to_decide_is_refused_and_not_called_empty(monkeypatch):
    monkeypatch.setattr(solving, "PATIENCE", 20)
    with pytest.raises(EmptySpaceError, match="gave up"):
        space_of(NINE, "2 * (a + b + c + d + e + f + g + h + i) % 2 == 1").first()


def test_no_parameters_leave_one_configuration():
    assert Space({}).first() == ()
    assert listed(Space({}).batches()) == [()]
    with pytest.raises(EmptySpaceError, match="n > 4"):
        space_of({}, "n > 4", n=4).first()


def test_an_easy_first_configuration_needs_no_numpy():
    program = (
        "import sys; from tunesmith.specs.space import *; from tunesmith.expressions import *;"
        "print(Space({'a': [1, 2], 'b': [2, 4]}, [Expression('a % b == 0')]).first(),"
        "'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "(2, 2) False\n"


def test_a_listed_space_holds_just_its_rows():
    space = ListedSpace("xy", [(4, 1), (2, 8), (4, 1)])
    assert space.values == ((2, 4), (1, 8))
    assert space.first() == (2, 8)
    assert (2, 1) not in space
    assert space.allows(np.array([(2, 1), (4, 1)])).tolist() == [False, True]
    assert listed(space.batches()) == [(2, 8), (4, 1)]
