"""One kernel's constant tables, as C++ initialisers. `cpp/kernel.hpp` declares their types."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any, NamedTuple

from tunesmith.cpp_literals import encoded, item, literal, view
from tunesmith.expressions.codes import number_in
from tunesmith.headers.catalog import CatalogKernel, is_integer
from tunesmith.headers.cells import UNDEFINED, cells_of, condition_of, local_memory_of
from tunesmith.headers.choosing import spell
from tunesmith.headers.entries import PlannedArgument
from tunesmith.headers.groups import ShortlistGroup
from tunesmith.headers.registers import compile_trees, uses
from tunesmith.specs.device_limits import DEVICE_LIMITS
from tunesmith.specs.recorded import GLOBAL_SIZES, GROUP_SIZES
from tunesmith.specs.values import macro_text

PAGE_LENGTH = 2048  # numbers in one string, of at most six digits each
_LONGEST_INTEGER = 20
_DEVICE_OPTIONS_LENGTH = 160


class Capacities(NamedTuple):
    """The lengths of the fixed arrays that spare the lookup any allocation."""

    max_sizes: int
    max_size_macros: int
    max_launches: int
    max_arguments: int
    max_registers: int
    max_value_length: int
    max_options_length: int
    max_device_options_length: int


class KernelTables:
    def __init__(
        self,
        kernel: CatalogKernel,
        groups: Mapping[ShortlistGroup, int],
        extensions: Sequence[str],
        drivers: Sequence[str],
        rewritten: Mapping[str, int],
    ) -> None:
        """All but the kernel are the whole project's, and give each item its number."""
        self.kernel, plan = kernel, kernel.plan
        self.names_limits = any(uses(each, DEVICE_LIMITS) for each in plan.constraints)
        inputs = [*plan.sizes, *DEVICE_LIMITS * self.names_limits]
        condition, local_memory = condition_of(plan, inputs), local_memory_of(plan)
        trees = [condition, local_memory, *plan.size_macros.values()]
        for launch in plan.launches:
            trees += (*launch.global_size, *launch.local_size, *launch.offset)
        trees += (each.amount for each in plan.arguments if each.amount is not None)
        program = self.program = compile_trees(trees, inputs)
        self._registers = program.registers
        self.condition = self._registers[condition]
        self.local_memory = self._registers[local_memory]
        self.row_length = len(plan.parameters) + len(program.precomputed)
        self._serving = [compile_trees([each], [*plan.sizes]) for each in kernel.conditions[1:]]
        self._values, cells = cells_of(kernel, program.precomputed)

        pages: list[str] = []
        self.packed: list[tuple[int, int]] = []  # the first page and the digits of each list
        for numbers in (*self._index(groups), cells) if kernel.version else ():
            digits, more = _pack(numbers)
            self.packed.append((len(pages), digits))
            pages += more
        assumptions = [each for recipe in kernel.recipes for each in recipe.assumptions]
        all_integers = all(is_integer(value) or value == UNDEFINED for value in self._values)
        has_reals = any(each.real for each in plan.arguments)
        # In the order of their use: a type, and the items.
        self.arrays: dict[str, tuple[str, Sequence[object]]] = {
            "sizes": ("SizeName", [*self._size_names()]),
            "parameters": (
                "Parameter",
                [_braced(view(name), name in plan.macros) for name in plan.parameters],
            ),
            "arguments": ("Argument", [self._argument(each) for each in plan.arguments]),
            "bound": ("std::uint32_t", [i for launch in plan.launches for i in launch.arguments]),
            "steps": ("Step", [*self._steps()]),
            "constants": (
                "std::int64_t",
                [n for each in (program, *self._serving) for n in each.constants],
            ),
            "program": (
                "Instruction",
                [step for each in (program, *self._serving) for step in each.instructions],
            ),
            "conditions": ("Condition", [*self._conditions()]),
            "refusals": ("KnownWrong", [_braced(groups[who], n) for who, n in kernel.refusals]),
            "extensions": ("std::uint32_t", [extensions.index(name) for name in plan.extensions]),
            "size_macros": (
                "SizeMacro",
                [_braced(view(k), self._registers[v]) for k, v in plan.size_macros.items()],
            ),
            "assumptions": (
                "Assumption",
                [
                    _braced(f"Assumption::{kind}", *numbers, _braced(literal(value), len(value)))
                    for kind, *numbers, value in assumptions
                ],
            ),
            "drivers": (
                "std::uint32_t",
                [drivers.index(each) for recipe in kernel.recipes for each in recipe.drivers],
            ),
            "recipes": ("Recipe", [*self._recipes(rewritten)]),
            "numbers": ("std::int64_t", [*map(_number, self._values)]),
            "texts": (
                "std::string_view",
                [view(spell(v)) for v in self._values * (not all_integers)],
            ),
            "reals": ("double", [*map(_real, self._values * has_reals)]),
            "tuned_sizes": (
                "std::int64_t",
                [_number(size.get(name)) for size in kernel.sizes for name in plan.sizes],
            ),
            "pages": ("const char*", pages),
        }

    @property
    def capacities(self) -> Capacities:
        kernel, plan = self.kernel, self.kernel.plan
        texts = (text for value in map(spell, self._values) for text in (value, macro_text(value)))
        longest = max([_LONGEST_INTEGER, *(len(encoded(text)) for text in texts)])
        options = max((len(encoded(each.options)) for each in kernel.recipes), default=0)
        options += sum(len(f" -D{name}=") + longest for name in (*plan.macros, *plan.size_macros))
        return Capacities(
            max_sizes=len(plan.sizes),
            max_size_macros=len(plan.size_macros),
            max_launches=len(plan.launches),
            max_arguments=len(plan.arguments),
            max_registers=max(len(each.registers) for each in (self.program, *self._serving)),
            max_value_length=longest,
            max_options_length=options + (1 + _DEVICE_OPTIONS_LENGTH) * plan.tests_device,
            max_device_options_length=_DEVICE_OPTIONS_LENGTH * plan.tests_device,
        )

    @property
    def checking(self) -> str:
        """What `Runtime::tune` compares by. A negative tolerance stands for the default."""
        if not self.kernel.problem:
            return "{}"
        spec = self.kernel.problem.spec
        stated = (spec.tolerance.relative, spec.tolerance.absolute)
        default = 0 if spec.recorded and stated == (None, None) else -1
        baseline = " ".join(f"{k}={macro_text(v)}" for k, v in sorted(spec.baseline.items()))
        if spec.compare or self.kernel.plan.shapes_inputs:  # right results need not be its results
            baseline = ""
        bounds = (_real(default if each is None else each) for each in stated)
        return _braced(view(baseline), *bounds, self.kernel.plan.shapes_inputs)

    def _size_names(self) -> Iterator[str]:
        plan = self.kernel.plan
        grid = ("x", "y", "z") if plan.any_work_group else GLOBAL_SIZES
        places = [*grid, *GROUP_SIZES, *(each.name for each in plan.arguments)]
        for name, least in plan.sizes.items():
            yield _braced(view(name), least, places.index(name) if name in places else "none")

    def _argument(self, it: PlannedArgument) -> str:
        amount: object = "none" if it.amount is None else self._registers[it.amount]
        column = self.kernel.plan.parameters.index(str(it.amount)) if it.real else "none"
        kind = (f"Role::{it.role}", f"Scalar::{it.scalar}", it.element_bytes)
        numbers = ("none" if it.real else amount, it.least, it.most, column)
        return "\n    " + _braced(
            view(it.name), *kind, *numbers, *map(_real, it.random_range or (0, 0))
        )

    def _steps(self) -> Iterator[str]:
        start = 0
        for it in self.kernel.plan.launches:
            outer, inner, offset = (
                _braced(*(self._registers[node] for node in extents))
                for extents in (it.global_size, it.local_size, it.offset)
            )
            arguments = _part("bound", start, len(it.arguments))
            shape = (len(it.global_size), outer, inner, offset, bool(it.offset))
            yield _braced(view(it.entry_point), *shape, arguments)
            start += len(it.arguments)

    def _conditions(self) -> Iterator[str]:
        """Their constants and instructions follow those of the plan."""
        constant, step = len(self.program.constants), len(self.program.instructions)
        for tree, each in zip(self.kernel.conditions[1:], self._serving, strict=True):
            own_constants = _part("constants", constant, len(each.constants))
            own_steps = _part("program", step, len(each.instructions))
            yield _braced(own_constants, own_steps, each.registers[tree])
            constant, step = constant + len(each.constants), step + len(each.instructions)

    def _recipes(self, rewritten: Mapping[str, int]) -> Iterator[str]:
        assumption = driver = 0
        for options, text, assumptions, drivers in self.kernel.recipes:
            source = "nullptr" if text is None else f"&rewritten_{rewritten[text]}"
            assumed = _part("assumptions", assumption, len(assumptions))
            yield _braced(view(options), source, assumed, _part("drivers", driver, len(drivers)))
            assumption, driver = assumption + len(assumptions), driver + len(drivers)

    def _index(self, groups: Iterable[ShortlistGroup]) -> list[list[int]]:
        by_group, rows = self.kernel.shortlists, self.kernel.rows
        cases = [case for each in by_group.values() for case in each]
        entry_row = [row for case in cases for row in case.rows]
        return [
            [*accumulate((len(by_group.get(group, ())) for group in groups), initial=0)],
            [case.size for case in cases],
            [*(case.first_entry for case in cases), len(entry_row)],
            entry_row,
            [row.recipe for row in rows],
            [row.serves for row in rows],
            _program_numbers(self.kernel),
        ]


def _program_numbers(kernel: CatalogKernel) -> list[int]:
    """Equal for the rows of a recorded kernel that build the same. 0 is what the program built."""
    problem, plan = kernel.problem, kernel.plan
    if not (problem and problem.spec.recorded):
        return []
    spec = problem.spec
    as_built = not (plan.macros or plan.size_macros or spec.option_parameters)
    numbers: dict[object, int] = {(None, " ".join(spec.options)) if as_built else None: 0}
    programs = []
    for row in kernel.rows:
        recipe, parameters = kernel.recipes[row.recipe], kernel.parameters_of(row)
        macros = [*map(parameters.get, plan.macros), *[row.serves] * bool(plan.size_macros)]
        programs.append(
            numbers.setdefault((recipe.rewritten, recipe.options, *macros), len(numbers))
        )
    return programs


def _braced(*items: object) -> str:
    return "{" + ", ".join(str(i).lower() if isinstance(i, bool) else str(i) for i in items) + "}"


def _part(array: str, start: int, length: int) -> str:
    return _braced(f"{array} + {start}", length) if length else "{}"


def _number(value: Any) -> str:
    return str(value) if is_integer(value) else "undefined"


def _real(value: Any) -> str:
    with suppress(ValueError):
        if isinstance(value, int | float | str):
            return float(number_in(value)).hex()
    return "0"


def _pack(numbers: Sequence[int]) -> tuple[int, list[str]]:
    """Base-64 digits, from the character `0` upwards. Where all are 0, there are none."""
    digits = -(-max(numbers, default=0).bit_length() // 6)
    spelt = {
        number: bytes(ord("0") + (number >> 6 * place & 63) for place in reversed(range(digits)))
        for number in set(numbers)
    }
    pages = (numbers[at : at + PAGE_LENGTH] for at in range(0, len(numbers), PAGE_LENGTH))
    return digits, ["\n" + item(b"".join(map(spelt.__getitem__, page))) for page in pages if digits]
