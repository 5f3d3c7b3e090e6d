"""Find out whether a driver rounds an operation alike in every form of a kernel.

Intel's CPU runtime does not: its vector lanes and the remainder of a work-group have different
`rsqrt`, and add up a loop's terms in different orders.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tunesmith.opencl.interface import DriverError, Queue
from tunesmith.specs.signature import SCALAR_TYPES
from tunesmith.tuning.running.arrays import Array, count_unequal
from tunesmith.tuning.verification.operations import ROUNDING_FUNCTIONS, Operation

METHOD = 1  # raise it whenever the probes change

_COLUMNS = {
    "division": ("a / b", "1 / a", "b / sqrt(a)", "a / 3", "a / x[0]"),
    "arithmetic": ("a * b + c", "a * b - c * c", "a + b + c + a", "a * x[0] * b * x[1]"),
    "sum": ("x[i + k]", "x[i + k] * x[k]", "a * x[i + 7 * k] * x[k]"),
}

_ITEMS, _TRIPS = 960, 100
_HEAD = """
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
"""
_KERNEL = """
kernel void {name}(global const T* x, global T* y, int n) {{
    #pragma unroll
    for (int item = 0; item < {items}; item++) {{
        const int i = get_global_id(0) * {items} + item;
        T a = x[i], b = x[i + 1], c = x[i + 2];
        {statements}
    }}
}}
"""
_IN_REGISTER = "{{ T s = 0; for (int k = 0; k < n; k++) s += {term}; {result} = s; }}"
_FIXED_LENGTH = _IN_REGISTER.replace("k < n", f"k < {_TRIPS}")
_IN_MEMORY = "{result} = 0; for (int k = 0; k < n; k++) {result} += {term};"


class _Form(NamedTuple):
    words: str
    group: int
    items: int = 1
    loop: str = _IN_REGISTER


_FORMS = (
    _Form("in work-groups of 64", 64),
    _Form("in work-groups of 3", 3),
    _Form("with four items for each work-item", 20, items=4),
)
_FORMS_OF_LOOPS = (
    _Form("with its length built in", 20, loop=_FIXED_LENGTH),
    _Form("gathered in memory", 64, loop=_IN_MEMORY),
)


def difference(queue: Queue, operation: Operation, options: str) -> str:
    """Between which forms it rounds differently; empty if none. `options` are for the compiler."""
    forms = _FORMS + _FORMS_OF_LOOPS * (operation.name == "sum")
    try:
        first, *others = _outputs(queue, operation, options, forms)
    except DriverError:
        return "it could not be tried alone"
    pairs = zip(forms[1:], others, strict=True)
    odd = next((form for form, got in pairs if count_unequal(got, first)), None)
    return f"other bits {odd.words} than {forms[0].words}" if odd else ""


def _outputs(
    queue: Queue, operation: Operation, options: str, forms: tuple[_Form, ...]
) -> Iterator[Array]:
    scalar = operation.scalar
    lanes, dtype = operation.type.removeprefix(scalar), np.dtype(SCALAR_TYPES[scalar])
    terms = _COLUMNS.get(operation.name) or (ROUNDING_FUNCTIONS[operation.name],)
    source = f"{_HEAD}typedef {operation.type} T;\ntypedef int{lanes} INTEGERS;\n"
    for index, form in enumerate(forms):
        statement = form.loop if operation.name == "sum" else "{result} = (T)({term});"
        statements = "\n".join(
            statement.format(term=term, result=f"y[{column * _ITEMS} + i]")
            for column, term in enumerate(terms)
        )
        source += _KERNEL.format(name=f"form{index}", items=form.items, statements=statements)
    program = queue.build(source, f"{options} -w")
    inputs = _inputs(dtype, 2 * _ITEMS * int(lanes or 1), is_wide=operation.name != "sum")
    x, y = queue.buffer(inputs.nbytes), queue.buffer(len(terms) * inputs.nbytes // 2)
    x.write(inputs.view(np.uint8))
    for index, form in enumerate(forms):
        kernel = program.kernel(f"form{index}")
        assert kernel
        kernel.set_argument(0, x)
        kernel.set_argument(1, y)
        kernel.set_argument(2, np.array([_TRIPS], np.int32).view(np.uint8))
        kernel.launch((_ITEMS // form.items,), (form.group,))
        got = np.empty(len(terms) * len(inputs) // 2, dtype)
        y.read(got.view(np.uint8))
        yield got


def _inputs(dtype: np.dtype, count: int, is_wide: bool) -> Array:
    """Around 1. Of `is_wide` ones, every other has any sign and magnitude."""
    generator, limits = np.random.default_rng(0), np.finfo(dtype)
    values = generator.uniform(0.1, 2, count)
    if is_wide:
        wide = values[1::2]
        wide *= generator.choice([-1, 1], len(wide)) * 2.0 ** generator.normal(0, 4, len(wide))
        special = [0, limits.smallest_subnormal, limits.smallest_normal, limits.max, np.inf]
        values[5::31] = generator.choice(special, len(values[5::31]))
    with np.errstate(over="ignore"):
        return values.astype(dtype)
