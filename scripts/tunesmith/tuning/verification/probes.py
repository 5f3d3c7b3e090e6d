"""Find out whether a driver rounds an operation alike in every form of a kernel.

Intel's CPU runtime does not: its vector lanes and the remainder of a work-group have different
`rsqrt`, and add up a loop's terms in different orders.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tunesmith.opencl.interface import BuiltProgram, DriverError, Queue
from tunesmith.outcomes import Failure
from tunesmith.specs.signature import SCALAR_TYPES
from tunesmith.tuning.building.programs import Program
from tunesmith.tuning.running.arrays import Array, count_unequal
from tunesmith.tuning.running.launcher import load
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


def program_for(operations: Sequence[Operation], options: str) -> Program:
    """One for all, since every build has a fixed cost. Each form of each is a kernel by itself."""
    source = _HEAD
    for operation in operations:
        lanes = operation.type.removeprefix(operation.scalar)
        source += f"#undef T\n#define T {operation.type}\n"
        source += f"#undef INTEGERS\n#define INTEGERS int{lanes}\n"
        for name, form in _forms(operation).items():
            statement = form.loop if operation.name == "sum" else "{result} = (T)({term});"
            statements = "\n".join(
                statement.format(term=term, result=f"y[{column * _ITEMS} + i]")
                for column, term in enumerate(_terms(operation))
            )
            source += _KERNEL.format(name=name, items=form.items, statements=statements)
    return Program(source, f"{options} -w")


def differences(queue: Queue, operations: Sequence[Operation], options: str) -> list[str]:
    """For each, between which forms it rounds differently; empty if none."""
    try:
        program = load(queue, program_for(operations, options))
        return [_difference(queue, program, each) for each in operations]
    except (DriverError, Failure):
        if len(operations) == 1:
            return ["it could not be tried alone"]
        return [differences(queue, [each], options)[0] for each in operations]


def _forms(operation: Operation) -> dict[str, _Form]:
    """By their kernels' names."""
    forms = _FORMS + _FORMS_OF_LOOPS * (operation.name == "sum")
    return {f"{operation.name}_{operation.type}_{n}": form for n, form in enumerate(forms)}


def _terms(operation: Operation) -> tuple[str, ...]:
    return _COLUMNS.get(operation.name) or (ROUNDING_FUNCTIONS[operation.name],)


def _difference(queue: Queue, program: BuiltProgram, operation: Operation) -> str:
    dtype = np.dtype(SCALAR_TYPES[operation.scalar])
    count = _ITEMS * int(operation.type.removeprefix(operation.scalar) or 1)
    inputs = _inputs(dtype, 2 * count, is_wide=operation.name != "sum")
    first, got = np.empty((2, len(_terms(operation)) * count), dtype)
    x, y = queue.buffer(inputs.nbytes), queue.buffer(got.nbytes)
    x.write(inputs.view(np.uint8))
    for name, form in _forms(operation).items():
        kernel = program.kernel(name)
        assert kernel
        kernel.set_argument(0, x)
        kernel.set_argument(1, y)
        kernel.set_argument(2, np.array([_TRIPS], np.int32).view(np.uint8))
        kernel.launch((_ITEMS // form.items,), (form.group,))
        y.read(got.view(np.uint8))
        if form is _FORMS[0]:
            first[...] = got
        elif count_unequal(got, first):
            return f"other bits {form.words} than {_FORMS[0].words}"
    return ""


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
