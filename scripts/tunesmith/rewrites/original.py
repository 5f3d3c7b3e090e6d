"""What is known of a kernel as it was written. It serves all its configurations."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations

from tunesmith.expressions import Value
from tunesmith.rewrites import built_ins
from tunesmith.rewrites.analyses.atomics import atomics_commute
from tunesmith.rewrites.analyses.buffers import Buffers
from tunesmith.rewrites.analyses.rounding import foldable
from tunesmith.rewrites.analyses.unset_lanes import partly_unset
from tunesmith.rewrites.transforms.inlining import inlined
from tunesmith.rewrites.tree import Call, Function, NotRewritable, helpers_of, literal
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import Rewriting
from tunesmith.specs.signature import Parameter
from tunesmith.syntax.isolation import parse_with
from tunesmith.syntax.limits import RefusedError

_QUERIES = built_ins.GLOBAL_QUERIES | built_ins.GROUP_QUERIES
_CL_R = 0x10B0
_LINEAR_IDS = {"get_global_linear_id", "get_local_linear_id", "get_enqueued_local_size"}


@dataclass(frozen=True, eq=False)
class Original:
    problem: Problem
    kernel: Function  # with its helpers inlined

    @property
    def rewriting(self) -> Rewriting:
        assert self.problem.spec.rewriting
        return self.problem.spec.rewriting

    @property
    def arguments(self) -> tuple[Parameter, ...]:
        return self.problem.signatures[self.problem.spec.kernel].parameters

    @property
    def dimensions(self) -> int:
        return len(self.problem.spec.global_size or ())

    @property
    def foldable(self) -> frozenset[str]:
        return foldable(self.kernel.body)

    @cached_property
    def buffers(self) -> Buffers:
        """As `restrict` leaves them."""
        return Buffers(self.kernel, self.rewriting.separate)

    @cached_property
    def clashes(self) -> list[tuple[str, str]]:
        """The pairs of arguments whose overlap would matter, since one of them is written."""
        memory = [each for each in self.arguments if each.is_memory]
        images = {each.name for each in memory if each.kind == "image" and each.writable}
        written = Buffers(self.kernel, ()).written | images
        pairs = combinations((each.name for each in memory), 2)
        return [pair for pair in pairs if written & {*pair}]

    @cached_property
    def habits(self) -> set[built_ins.Habit]:
        """Those by which its result can depend on its work-groups."""
        found = {*built_ins.habits_in(self.kernel.vocabulary)}
        is_harmless = built_ins.ATOMICS in found and atomics_commute(self.kernel)
        return found - {built_ins.ATOMICS} if is_harmless else found

    @cached_property
    def queries(self) -> dict[str, set[int]] | None:
        """The axes of each `get_global_id` and its like. None unless we can answer them all."""
        spec, found = self.problem.spec, dict[str, set[int]]()
        recorded = spec.recorded.launches if spec.recorded else ()
        if spec.offset or any(any(each.offset) for each in recorded):
            return None
        if self.kernel.helper_words & _QUERIES or self.kernel.words & _LINEAR_IDS:
            return None
        for call in self.kernel.body.find(Call):
            if call.name in _QUERIES:
                if (axis := literal(call.arguments[0])) is None:
                    return None
                found.setdefault(call.name, set()).add(axis)
        return found

    @cached_property
    def free_axes(self) -> list[int]:
        """Those in which it asks for an id, if any work-item may do any of its items."""
        if self.queries is None or not has_one_text(self.problem):
            return []
        if any(each.extents for each in self.kernel.parameters):  # it could not be copied
            return []
        if self.habits and not self.only_indexes_by_group:
            return []
        asked = {axis for name in built_ins.IDS for axis in self.queries.get(name, ())}
        return [axis for axis in range(self.dimensions) if axis in asked]

    @cached_property
    def only_indexes_by_group(self) -> bool:
        """Whether it asks about a work-group of a known size, and its items never meet."""
        spec = self.problem.spec
        is_known = spec.recorded or self.sizes_in_group <= {*self.rewriting.constants}
        return (
            self.habits == {built_ins.GROUP_PLACE}
            and bool(spec.local_size and is_known)
            and all(self.own_group(size)[0] for size in spec.sizes)
            and self.foldable.isdisjoint(built_ins.GROUP_QUERIES)
        )

    @property
    def sizes_in_group(self) -> set[str]:
        spec = self.problem.spec
        return {name for each in spec.local_size or () for name in each.names} & {*spec.size_names}

    def own_group(self, values: Mapping[str, Value]) -> tuple[int, ...]:
        """The work-group of the launch as it was written. 0 where the driver chooses."""
        spec = self.problem.spec
        return tuple(each.value(spec.baseline | {**values}) for each in spec.local_size or ())


def has_one_text(problem: Problem) -> bool:
    """Another value of a macro would make another kernel, of which nothing is known yet."""
    return not (problem.macros or problem.spec.size_macros or problem.spec.option_parameters)


def tree_of(problem: Problem, parameters: Mapping[str, Value], size: Mapping[str, int]) -> Function:
    """Of the kernel as its own parameters make it. Raises `NotRewritable`."""
    found = rough_tree(problem.code, problem.build_options(parameters, size), problem.spec.kernel)
    if reason := found if isinstance(found, str) else found.obstacle:
        raise NotRewritable(reason)
    assert isinstance(found, Function)
    return found


def original_of(
    problem: Problem, parameters: Mapping[str, Value], size: Mapping[str, int]
) -> Original:
    kernel, grey = tree_of(problem, parameters, size), _grey_images(problem)
    inside = (partly_unset(helper.body) for helper in helpers_of(kernel.body))
    for vector in filter(None, [partly_unset(kernel.body, grey), *inside]):
        raise NotRewritable(f"it uses lanes of `{vector}` that are never set")
    return Original(problem, inlined(kernel))


def _grey_images(problem: Problem) -> set[str]:
    """Those that had only a red channel in every recorded launch."""
    launches = problem.spec.recorded.launches if problem.spec.recorded else ()
    names = [each.name for each in problem.signatures[problem.spec.kernel].parameters]
    found = [
        {
            n
            for n, it in zip(names, each.arguments, strict=True)
            if it.image and it.image.channel_order == _CL_R
        }
        for each in launches
    ]
    return set.intersection(*found) if found else set()


@lru_cache(maxsize=256)
def rough_tree(code: str, options: str, name: str) -> Function | str:
    """Or why there is none. Every reading of a kernel passes through here."""
    try:
        tree: Function = parse_with("tunesmith.rewrites.parsing:read_kernel", code, [options], name)
    except (NotRewritable, RefusedError) as error:
        return str(error)
    return tree
