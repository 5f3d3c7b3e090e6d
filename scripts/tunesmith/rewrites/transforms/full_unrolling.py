"""Write out whole nests of short loops, so that private arrays can live in registers.

Integers that are known before the launch are followed through the kernel. A loop that may also end
early, as that of an insertion sort does, becomes straight code in which a flag turns each trip off.

Precondition: the loop's start and bound are known, only `continue` jumps in it, and nothing that it
changes decides a floating-point number. A loop that may end early must touch only private
variables, since its trips are then worked out even when they are off.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from tunesmith.rewrites.analyses.effects import address_taken, assigned, certain, is_fixed, is_pure
from tunesmith.rewrites.analyses.folding import value_of, wrapped
from tunesmith.rewrites.analyses.loops import has_second_test
from tunesmith.rewrites.analyses.rounding import foldable
from tunesmith.rewrites.building import (
    Names,
    binary,
    block,
    brackets,
    cast,
    declare,
    number,
    store,
    with_statements,
)
from tunesmith.rewrites.original import Original
from tunesmith.rewrites.rewrite import Chosen, Draft, Rewrite, Terms
from tunesmith.rewrites.transforms.constants import with_scalars
from tunesmith.rewrites.transforms.early_exits import without_exits
from tunesmith.rewrites.transforms.unroll_and_jam import copies_term
from tunesmith.rewrites.tree import (
    Assign,
    Binary,
    Block,
    Bounds,
    Call,
    Cast,
    Choice,
    Declare,
    DeclareShared,
    Evaluate,
    For,
    Function,
    If,
    Increment,
    Node,
    Number,
    Reduce,
    Subscript,
    Unary,
    Variable,
    literal,
)
from tunesmith.rewrites.value_types import BOOL, INT
from tunesmith.specs import rewriting as rw

_MOST_TRIPS = 32
_MOST_NODES = 20_000
_MOST_NODES_WITHOUT_ARRAYS = 4000  # in one nest. There is less to gain

_Known = dict[tuple[str, int], int]


class FullUnrolling(Rewrite):
    parameters = (rw.FULL_UNROLL,)
    phrase = "short loops written out"

    def applies_to(self, original: Original) -> bool:
        return bool(_unrolled_size(original))

    def constraints(self, original: Original, term: Terms) -> Iterator[str]:
        most = max(_MOST_NODES // _unrolled_size(original), 1)
        yield f"not {rw.FULL_UNROLL} or {copies_term(term)} <= {most}"

    def apply(self, draft: Draft, chosen: Chosen) -> Draft:
        return draft.with_kernel(_Unroller(draft.kernel).result or draft.kernel)


@lru_cache(maxsize=1)
def _unrolled_size(original: Original) -> int:
    """With the constants of its first size. 0 if no loop is written out."""
    spec = original.problem.spec
    kernel = with_scalars(original, original.kernel, spec.baseline | spec.sizes[0])
    result = _Unroller(kernel).result if kernel.body.has(For) else None
    return len(result.body.nodes) if result else 0


class _StaysRolled(Exception):
    pass


class _Unroller:
    def __init__(self, kernel: Function) -> None:
        self._names, self._foldable = Names.beside(kernel), foldable(kernel.body)
        self._untracked = address_taken(kernel.body)
        self._room = _MOST_NODES
        body = self._block(kernel.body, {})
        has_changed = self._room < _MOST_NODES
        self.result = kernel.with_body(_without_dead_integers(body)) if has_changed else None

    def _block(self, body: Block, known: _Known) -> Block:
        """`known` holds before it, and is changed to what holds after it."""
        done, pending = list[Node](), [*reversed(body.statements)]
        while pending:
            statement = pending.pop()
            if isinstance(statement, For):
                done += self._loop(statement, pending, known)
            else:
                done += self._statement(statement, known)
        return block(done)

    def _statement(self, statement: Node, known: _Known) -> list[Node]:
        if isinstance(statement, Block):
            return [self._block(statement, known)]
        if isinstance(statement, If):
            return self._branch(statement, known)
        if isinstance(statement, Evaluate | Declare):
            return [self._simple(each, known) for each in _with_increment_apart(statement, known)]
        _forget(known, assigned(statement))
        return [_folded(statement, known)]

    def _simple(self, statement: Node, known: _Known) -> Node:
        action = statement.expression if isinstance(statement, Evaluate) else statement
        name, values = action.children[0] if action.children else None, list[int | None]()
        if isinstance(action, Assign | Declare) and isinstance(name, Variable) and action.value:
            new = action.value
            if isinstance(action, Reduce):
                is_alike = action.value.type == name.type or action.operator in ("+=", "-=")
                is_exact = name.type.bits >= 32 and is_alike
                new = binary(name, action.operator[:-1], new) if is_exact else action
            values = [value_of(new, known, lane) for lane in name.type.lanes]
        _forget(known, assigned(statement))
        statement = _folded(statement, known)
        if isinstance(name, Variable) and name.type.bits and name.name not in self._untracked:
            found = {(name.name, at): each for at, each in enumerate(values) if each is not None}
            known |= {key: wrapped(each, name.type) for key, each in found.items()}
            if found and isinstance(action, Assign) and not name.type.is_vector:
                return store(name, number(known[name.name, 0], name.type))
        return statement

    def _branch(self, branch: If, known: _Known) -> list[Node]:
        if (holds := value_of(branch.test, known)) is not None:
            taken = branch.then if holds else branch.otherwise
            return [self._block(taken, known)] if taken else []
        _forget(known, assigned(branch.test))
        test, other = _folded(branch.test, known), dict(known)
        then = self._block(branch.then, known)
        otherwise = branch.otherwise and self._block(branch.otherwise, other)
        _forget(known, {name for name, _ in dict(known.items() - other.items())})
        return [If(test, then, otherwise)]

    def _loop(self, loop: For, pending: list[Node], known: _Known) -> list[Node]:
        """`pending` holds the statements that follow it, the next one last."""
        room, trial, rest = self._room, dict(known), [*pending]
        try:
            statements = self._written_out(loop, rest, trial)
            pending[:] = rest
            known.clear()
            known |= trial
            return statements
        except _StaysRolled:
            self._room = room
        _forget(known, assigned(loop))
        body = self._block(loop.body, dict(known))
        return [
            replace(loop, body=block([])).mapped(
                lambda c: body if isinstance(c, Block) else _folded(c, known)
            )
        ]

    def _written_out(self, loop: For, pending: list[Node], known: _Known) -> list[Node]:
        bounds, body = loop.bounds, without_exits(loop.body.statements, "continue")
        if not (bounds and bounds.start and loop.start) or body is None or loop.has(DeclareShared):
            raise _StaysRolled
        counter, changed = bounds.counter, assigned(loop.body)
        is_upset = (
            changed & {counter.name, *bounds.limit.variables} or counter.name in self._untracked
        )
        if is_upset or assigned(loop) & self._foldable:
            raise _StaysRolled
        places = _places(bounds, known)
        start = [declare(counter)] if isinstance(loop.start, Declare) else []
        if has_second_test(loop):
            return [*start, *self._predicated(loop, places, pending, known)]
        trips: list[Node] = []
        most = min(
            self._room, _MOST_NODES if _indexes_an_array(loop) else _MOST_NODES_WITHOUT_ARRAYS
        )
        size = len(loop.body.nodes)
        for place in places[:-1]:
            if size * (len(places) - 1) > most:  # if all trips are like the first
                raise _StaysRolled
            known[counter.name, 0], room = place, self._room
            trips.append(self._block(self._names.copy_of(block(body)), known))
            self._spend(room, trips[-1])
            size = len(trips[0].nodes)
            if trips[-1].has(For):
                raise _StaysRolled
        self._room -= 1
        return [
            *start,
            *trips,
            self._simple(store(counter, number(places[-1], counter.type)), known),
        ]

    def _predicated(
        self, loop: For, places: Sequence[int], pending: list[Node], known: _Known
    ) -> list[Node]:
        """The assignments that follow and use the counter go to each exit, where it is known."""
        assert loop.bounds and isinstance(loop.test, Binary)
        counter, following = loop.bounds.counter, list[Node]()
        if not _indexes_an_array(loop.test.right):
            raise _StaysRolled
        while pending and _is_plain_store(pending[-1]) and counter.name in pending[-1].variables:
            following.append(pending.pop())
        if counter.name in assigned(block(following)):
            raise _StaysRolled
        _forget(known, assigned(block([loop, *following])))
        is_on = self._names.variable("looping", BOOL)
        done: list[Node] = [declare(is_on, number(1))]
        for trip, place in enumerate(places, 1):
            here = known | {(counter.name, 0): place}
            exits = [store(counter, number(place, counter.type))]
            exits += [_folded(each, here) for each in following]
            if trip == len(places):
                done += (_only_if(is_on, each) for each in exits)
                break
            was_on, holds = is_on, self._names.variable("holds", BOOL)
            is_on = self._names.variable("looping", BOOL)
            ends = brackets(binary(was_on, "&", Unary("!", holds, type=INT)))
            done.append(declare(holds, _harmless(_folded(loop.test.right, here))))
            done.append(declare(is_on, binary(was_on, "&", holds)))
            done += (_only_if(ends, each) for each in exits)
            done += (_only_if(is_on, _folded(each, here)) for each in loop.body.statements)
        self._spend(self._room, block(done))
        return done

    def _spend(self, room: int, made: Node) -> None:
        self._room = room - len(made.nodes)
        if self._room < 0:
            raise _StaysRolled


def _indexes_an_array(node: Node) -> bool:
    """A private one, by an index that is not yet known."""
    return any(
        literal(e.index) is None and e.whole.type.space == "private" for e in node.find(Subscript)
    )


def _places(bounds: Bounds, known: _Known) -> Sequence[int]:
    """The counter's value in each trip, and after the last."""
    assert bounds.start
    start, limit = value_of(bounds.start, known), value_of(bounds.limit, known)
    if start is None or limit is None:
        raise _StaysRolled
    end = limit + ("=" in bounds.comparison) * (1 if bounds.step > 0 else -1)
    trips = max(-((start - end) // bounds.step), 0)
    last = start + trips * bounds.step
    if trips > _MOST_TRIPS or wrapped(last, bounds.counter.type) != last:
        raise _StaysRolled
    return range(start, last + bounds.step, bounds.step)


def _forget(known: _Known, names: set[str]) -> None:
    for key in [key for key in known if key[0] in names]:
        del known[key]


def _folded(node: Node, known: _Known) -> Node:
    """`known` must hold no variable that it assigns to."""

    def fold(part: Node) -> Node | None:
        value = None if part.type.is_vector else value_of(part, known)
        return (
            None
            if value is None
            else part
            if isinstance(part, Number)
            else number(value, part.type)
        )

    return node.changed(fold)


def _with_increment_apart(statement: Node, known: _Known) -> list[Node]:
    """`a[n++] = x` as `a[n] = x; n++`, where `n` is known."""
    for each in certain(statement):
        if isinstance(each, Increment) and (name := str(each.target), 0) in known:
            is_only_use = [use.name for use in statement.find(Variable)].count(name) == 1
            if is_only_use and each is not statement.children[0]:
                both = [statement.replacing({each: each.target}), Evaluate(each)]
                return both[::-1] if each.is_prefix else both
    return [statement]


def _is_plain_store(statement: Node) -> bool:
    match statement:
        case Evaluate(Assign(Variable() | Subscript() as target, "=", value)):
            return bool(target.type.name) and is_fixed(target) and is_fixed(value)
    return False


def _only_if(condition: Node, statement: Node) -> Node:
    if not _is_plain_store(statement):
        raise _StaysRolled
    target, value = map(_harmless, statement.children[0].children)
    is_plain = value.type == target.type and not (isinstance(value, Cast) and not value.spelling)
    value = brackets(value) if is_plain else cast(target.type, value)
    return store(target, Choice(condition, value, target, type=target.type))


def _harmless(value: Node) -> Node:
    """It can be worked out even where the original would not have."""
    places = ((literal(each.index), each.whole.type.length) for each in value.find(Subscript))
    divides = any(each.operator in "/%" and each.type.bits for each in value.find(Binary))
    calls = any(each.helper for each in value.find(Call))
    is_inside = all(at is not None and 0 <= at < length for at, length in places)
    if divides or calls or not is_inside or not is_fixed(value):
        raise _StaysRolled
    return value


def _without_dead_integers(body: Block) -> Block:
    """Most counters are no longer read."""

    def sets(statement: Node) -> str | None:
        match statement:
            case Declare(_, name, _, value) | Evaluate(Assign(Variable() as name, _, value)):
                return name.name if name.type.bits and (not value or is_pure(value)) else None
        return None

    uses = Counter(each.name for each in body.find(Variable))
    for statement in (each for scope in body.find(Block) for each in scope.statements):
        if name := sets(statement):
            uses[name] -= sum(each.name == name for each in statement.find(Variable))
    return with_statements(body, lambda s: [] if (name := sets(s)) and not uses[name] else [s])
