"""The operations of a kernel that round, and programs in which one of them is nudged."""

import re
from dataclasses import replace
from typing import NamedTuple

from tunesmith.rewrites import tree
from tunesmith.rewrites.layout import tokens_of
from tunesmith.rewrites.printing import program_text
from tunesmith.rewrites.tree import Function, Helper, Node

_APPROXIMATE = "cos exp exp2 exp10 log log2 log10 recip rsqrt sin sqrt tan"
_OF_ONE = """acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt cos cosh cospi degrees erf
    erfc exp exp2 exp10 expm1 fast_length fast_normalize length lgamma log log10 log1p log2
    normalize radians rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma"""
_OF_TWO = """atan2 atan2pi cross distance dot fast_distance fmod half_divide half_powr hypot
    native_divide native_powr pow powr remainder"""
# By the functions' names, a call of each. Those that are exact by definition are not listed.
ROUNDING_FUNCTIONS = {
    **{f"{p}_{n}": f"{p}_{n}(a)" for n in _APPROXIMATE.split() for p in ("half", "native")},
    **{name: f"{name}(a)" for name in _OF_ONE.split()},
    **{name: f"{name}(a, b)" for name in _OF_TWO.split()},
    **{name: f"{name}(a, b, c)" for name in ("fma", "mad", "mix")},
    **{name: f"{name}(a, (INTEGERS)(n % 7))" for name in ("pown", "rootn")},
    "smoothstep": "smoothstep(a, a + fabs(b), c)",
    "sincos": "sincos(a, &c)",
}
_OPERATORS = {"/": "division", **dict.fromkeys("+-*", "arithmetic")}
_WORDS = {"sum": "sums in loops", "division": "divisions", "arithmetic": "plain arithmetic"}
_TWO_UNITS = {"half": "(half)0x1.008p0f", "float": "0x1.000004p0f", "double": "0x1.0000000000002p0"}
_SCALARS = {2: "half", 4: "float", 8: "double"}


class Operation(NamedTuple):
    """A built-in function, or else `sum`, `division` or `arithmetic`."""

    name: str
    type: str  # such as float4

    def __str__(self) -> str:
        return _WORDS.get(self.name, f"`{self.name}`")

    @property
    def scalar(self) -> str:
        return self.type.rstrip("0123456789")


class Site(NamedTuple):
    operation: Operation
    value: Node  # which comes from the operation, or goes into it
    helper: Helper | None  # None: it lies in the kernel's body


def real_type(node: Node) -> str:
    """Empty for any other. Three lanes take the room of four."""
    if node.type.form != "real":
        return ""
    return node.type.name.replace("3", "4") or _SCALARS.get(node.type.size, "float4")  # volatile


def operation_of(node: Node) -> Operation | None:
    """But for a `sum`, which only the loops around it show."""
    match node:
        case tree.Binary(_, operator, _) | tree.Reduce(_, operator, _):
            name, real = _OPERATORS.get(operator.removesuffix("=")), real_type(node)
        case tree.Call(name, arguments, _, None) if name in ROUNDING_FUNCTIONS:
            real = next(filter(None, map(real_type, reversed(arguments))), "")
        case _:
            return None
    return Operation(name, real) if name and real else None


def nudged(kernel: Function, site: Site) -> str | None:
    """With this value off by two units in its last place. None if its place cannot be found."""
    factor = f") * {_TWO_UNITS[site.operation.scalar]})"
    if not site.helper:
        moved = tree.Verbatim(("((", site.value, factor), type=site.value.type)
        return program_text(kernel.with_body(kernel.body.replacing({site.value: moved})))
    spelling = r"\s*".join(map(re.escape, tokens_of(str(site.value))))
    pattern = rf"(?<![\w.]){spelling}(?!\w)"
    before, count = re.subn(pattern, lambda found: f"(({found[0]}{factor}", kernel.before)
    return program_text(replace(kernel, before=before)) if count == 1 else None
