"""What every rewrite states about itself, and the kernel that it is handed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar

from tunesmith.expressions import Expression, Value
from tunesmith.rewrites.analyses.buffers import Buffers
from tunesmith.rewrites.original import Original
from tunesmith.rewrites.tree import Function, Node
from tunesmith.specs.rewriting import NEUTRAL, Assumptions

if TYPE_CHECKING:
    from tunesmith.rewrites.transforms.coarsening import Items

Choices = dict[str, tuple[int, ...]]  # the values of each parameter
Chosen = Mapping[str, int]
Terms = Mapping[str, str]  # for expressions: a parameter's name, or its value if it is not offered

SWITCH = (0, 1)
# Of a body or a loop with all its copies. They bound the time of a build.
_MOST_NODES, _MOST_NODES_IN_FEW_COPIES, _FEW_COPIES = 5000, 16_000, 8


def most_copies(node: Node) -> int:
    size = len(node.nodes)
    return max(_MOST_NODES // size, min(_MOST_NODES_IN_FEW_COPIES // size, _FEW_COPIES))


@dataclass(frozen=True, eq=False)
class Draft:
    """A kernel after some of its rewrites."""

    original: Original
    values: Mapping[str, Value]  # the sizes, and the kernel's own parameters
    kernel: Function
    grid: tuple[Expression, ...]  # the items that its text now expects
    assumed: Assumptions = field(default_factory=Assumptions)
    separate: tuple[str, ...] = ()  # the buffers that are assumed to overlap no other
    group: tuple[int, ...] = ()  # once it is built in
    items: "Items | None" = None  # while its body is the work of one item among several

    @property
    def buffers(self) -> Buffers:
        return Buffers(self.kernel, self.separate)

    def with_kernel(self, kernel: Function) -> "Draft":
        return replace(self, kernel=kernel)

    def assuming(self, **facts: object) -> "Draft":
        return replace(self, assumed=self.assumed.model_copy(update=facts))

    def assuming_sizes(self, names: Iterable[str]) -> "Draft":
        """That those of them that are sizes have their present values."""
        named = {*names, *self.assumed.sizes} & {*self.original.problem.spec.size_names}
        return self.assuming(sizes={name: self.values[name] for name in sorted(named)})

    def position_of(self, argument: str) -> int:
        return [each.name for each in self.original.arguments].index(argument)


class Rewrite:
    """Its module's docstring states its precondition."""

    parameters: ClassVar[tuple[str, ...]]  # it is on unless all have their values of `NEUTRAL`
    phrase: ClassVar[str]  # for users
    needs: ClassVar[tuple[str, ...]] = ()  # parameters that must be on too, where they are offered
    reads: ClassVar[tuple[str, ...]] = ()  # other parameters that its text depends on
    frees_group: ClassVar[bool] = False  # with it, a recorded kernel may have other work-groups
    # See `Promises`.
    keeps_bits: ClassVar[bool] = True
    adds_synchronisation: ClassVar[bool] = False
    is_proven: ClassVar[bool] = True

    def offer(self, original: Original) -> Choices:
        """Nothing unless its precondition holds. By default, a switch."""
        return {self.parameters[0]: SWITCH} if self.applies_to(original) else {}

    def applies_to(self, original: Original) -> bool:
        raise NotImplementedError

    def constraints(self, original: Original, term: Terms) -> Iterable[str]:
        """Each leaves out configurations that make no sense, repeat another, or are too large."""
        return ()

    def extents(self, original: Original, extents: list[str], term: Terms) -> list[str]:
        """The global size after it, given that before it."""
        return extents

    def apply(self, draft: Draft, chosen: Chosen) -> Draft:
        """With the new text, and with what that assumes."""
        raise NotImplementedError

    def finish(self, draft: Draft, chosen: Chosen) -> Draft:
        """Once all later rewrites are applied and finished."""
        return draft

    def words(self, chosen: Mapping[str, object]) -> str:
        return self.phrase.format(*(chosen[name] for name in self.parameters))

    def is_on(self, chosen: Mapping[str, object]) -> bool:
        return any(chosen.get(name, NEUTRAL[name]) != NEUTRAL[name] for name in self.parameters)
