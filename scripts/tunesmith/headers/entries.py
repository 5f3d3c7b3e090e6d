"""What the lookup knows of a kernel. `cpp/kernel.hpp` holds the same for C++."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from tunesmith.expressions.parsing import Node
from tunesmith.headers.groups import ShortlistGroup

Role = Literal["given", "memory", "given_local", "computed", "local", "scratch", "zeroed_scratch"]


class PlannedArgument(NamedTuple):
    name: str
    role: Role  # who provides it
    scalar: str  # NumPy's name, or `other`
    element_bytes: int  # 0 for a sampler or an image
    amount: Node | None = None  # a count of elements, or a scalar's value
    least: int = 0
    most: int = 0
    random_range: tuple[float, float] | None = None  # what may replace a writable buffer's contents
    real: bool = False  # `amount` names a parameter that takes reals


class PlannedLaunch(NamedTuple):
    entry_point: str
    global_size: tuple[Node, ...]
    local_size: tuple[Node, ...]
    offset: tuple[Node, ...]  # empty if it has none
    arguments: tuple[int, ...]


class LookupPlan(NamedTuple):
    """What a lookup must work out and check, as expression trees."""

    sizes: Mapping[str, int] = {}  # the least value that each may have
    parameters: tuple[str, ...] = ()
    macros: tuple[str, ...] = ()  # the parameters that the compiler sees
    size_macros: Mapping[str, Node] = {}
    constraints: tuple[Node, ...] = ()
    remainders: tuple[Node, ...] = ()  # what a global size such as `n / TILE` drops
    local_arrays: tuple[Node, ...] = (0,)  # the distinct bytes of its launches' __local arguments
    stated_local_memory: Node = 0
    extensions: tuple[str, ...] = ()
    arguments: tuple[PlannedArgument, ...] = ()
    launches: tuple[PlannedLaunch, ...] = ()
    any_work_group: bool = False  # it has no spec, and its results do not depend on that size
    non_uniform: bool = False  # its grid need be no multiple of the work-group
    tests_device: bool = False  # its text asks which device it is built for
    shapes_inputs: bool = False  # a configuration may want its buffers laid out in its own way


class LaunchAssumption(NamedTuple):
    """What a form needs of a launch. Arguments are indices into the plan's."""

    kind: Literal["disjoint", "aligned", "scalar", "no_offset", "offset"]
    argument: int = 0
    other: int = 0  # the second argument, or the alignment in bytes
    value: bytes = b""  # a scalar's, or an offset's three 64-bit numbers


class BuildRecipe(NamedTuple):
    """What a configuration builds, less its macros."""

    options: str = ""
    rewritten: str | None = None  # the text, unless it is the kernel's own
    assumptions: tuple[LaunchAssumption, ...] = ()
    drivers: tuple[str, ...] = ()  # under which it gave a program's bits; empty if it promises none


class ConfigurationRow(NamedTuple):
    values: Sequence[Any]  # of the plan's parameters; None for one that an imported result lacks
    own_local_memory: Sequence[int]  # what was measured, less each of the plan's `local_arrays`
    was_uneven: Sequence[bool]  # whether each of the plan's `remainders` was left at the tuned size
    recipe: int
    serves: int  # an index into the kernel's conditions


class SizeShortlist(NamedTuple):
    size: int  # an index into the kernel's sizes
    first_entry: int  # entries are numbered through all of a kernel's shortlists
    rows: Sequence[int]


@dataclass(kw_only=True)
class KernelEntries:
    key: str
    code: str | None  # None where results were imported without their kernel
    version: str  # empty if it has no results
    plan: LookupPlan
    sizes: list[dict[str, int]]
    recipes: list[BuildRecipe]
    conditions: list[Node]  # over the sizes. The first always holds
    refusals: list[tuple[ShortlistGroup, int]]  # who gets no answer, and under which condition
    rows: list[ConfigurationRow]
    shortlists: dict[ShortlistGroup, list[SizeShortlist]]

    def parameters_of(self, row: ConfigurationRow) -> dict[str, Any]:
        pairs = zip(self.plan.parameters, row.values, strict=True)
        return {name: value for name, value in pairs if value is not None}
