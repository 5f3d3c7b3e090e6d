import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tunesmith.expressions import LIMIT, Expression, ExpressionError

OPERATORS = ["+", "-", "*", "//", "%", "&", "|", "^", "<", "<=", "==", "!=", ">", ">="]
texts = st.recursive(
    st.sampled_from("abc") | st.integers(0, 40).map(str),
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from(OPERATORS), inner),
        st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner),
        st.builds("({} if {} else {})".format, inner, inner, inner),
        st.builds("({} != 0 {} {} != 0)".format, inner, st.sampled_from(["and", "or"]), inner),
        st.builds("(not {})".format, inner),
        st.builds("abs(-{})".format, inner),
    ),
    max_leaves=8,
)
small = st.fixed_dictionaries({name: st.integers(-50, 50) for name in "abc"})
extreme = st.sampled_from([0, 1, -1, 61, 62, 2**31, -(2**31), LIMIT - 1, 1 - LIMIT])


@given(texts, small)
def test_agrees_with_python(text, values):
    try:
        want = eval(text, {}, values)
    except ZeroDivisionError:
        with pytest.raises(ExpressionError, match="divides by zero"):
            Expression(text).value(values)
    else:
        assert Expression(text).value(values) == want


@given(
    texts | st.sampled_from(["a << b", "a >> b", "a * b * c", "ceil_div(a, b)", "a ** 3"]),
    st.lists(st.tuples(extreme, extreme, extreme), min_size=1, max_size=8),
)
def test_columns_agree_with_single_values_even_at_the_limits(text, rows):
    expression = Expression(text)
    columns = dict(zip("abc", np.array(rows, np.int64).T, strict=True))
    singly = [bool(expression.holds(dict(zip("abc", row, strict=True)))) for row in rows]
    assert np.broadcast_to(expression.holds(columns), len(rows)).tolist() == singly


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("7 / 2", 3),
        ("-7 % 3", 2),
        ("ceil_div(7, 2) + round_up(5, 4)", 12),
        ("!0 + 1", 2),
        ("1 && 0 || true", 1),
        ("2 ** x + x ** 2", 17),
        ("x in (1, 3) and x not in [4]", 1),
        ("1 < x <= 3", 1),
        ("lambda + v_x", 30),
        ("x == 0 and 1 / 0", 0),
        ("x\n  + 1", 4),
    ],
)
def test_spellings(text, value):
    assert Expression(text).value({"x": 3, "lambda": 10, "v_x": 20}) == value


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os')",
        "x.y",
        "x[0]",
        "1.5j",
        "",
        "x # comment",
        "x is 1",
        "1 in x",
        "x\0",
        "9" * 30,
        "(" * 500 + "x" + ")" * 500,
        "-" * 3000 + "x",
        "+".join("x" * 1900),
        "(" * 12 + "x" + "**60)" * 12,
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(ExpressionError):
        Expression(text)


@given(st.text("ab1 0()+-*/%<>=!&|,.[]'\\xe_", max_size=14))
def test_no_text_crashes_the_parser(text):
    try:
        expression = Expression(text)
    except ExpressionError:
        return
    assert expression.holds(dict.fromkeys(expression.names, 2)) in (True, False)
