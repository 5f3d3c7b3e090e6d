"""Issue the loads of a run of statements first, each once, so that they wait for memory together.

Precondition: the load is certain to happen, and its address is known at the start of the run. Its
buffer overlaps no other, and is either never written, or reached only as `buffer[index]` with every
earlier store of the run provably to another element. A call that only reads what is never written,
such as a pixel of a read-only image, counts as a load.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tunesmith.rewrites.analyses.buffers import Buffers
from tunesmith.rewrites.analyses.effects import (
    address_taken,
    assigned,
    certain,
    has_escaping_jump,
    is_fixed,
    reads_memory,
    targets,
    whole_of,
)
from tunesmith.rewrites.analyses.loops import counted
from tunesmith.rewrites.analyses.overlap import Index, are_apart
from tunesmith.rewrites.analyses.polynomials import Polynomials
from tunesmith.rewrites.building import Names, binary, block, declare, number
from tunesmith.rewrites.original import Original
from tunesmith.rewrites.rewrite import Chosen, Draft, Rewrite
from tunesmith.rewrites.transforms.store_splitting import with_stores_apart
from tunesmith.rewrites.transforms.vector_loads import Load, as_vectors
from tunesmith.rewrites.tree import (
    LOOPS,
    Access,
    Address,
    Assign,
    Block,
    Call,
    Declare,
    DeclareShared,
    Element,
    Evaluate,
    If,
    Node,
    Variable,
    Verbatim,
    literal,
)
from tunesmith.specs import rewriting as rw


class LoadHoisting(Rewrite):
    parameters = (rw.PREFETCH,)
    needs = (rw.RESTRICT,)
    reads = (rw.VECTORS,)
    phrase = "loads first"

    def applies_to(self, original: Original) -> bool:
        buffers, nodes = original.buffers, original.kernel.body.nodes
        return any(buffers.buffer_of(each) or buffers.never_changes(each) for each in nodes)

    def apply(self, draft: Draft, chosen: Chosen) -> Draft:
        kernel = with_stores_apart(draft.kernel)
        buffers = Buffers(kernel, draft.separate)
        whole = _Kernel(
            buffers, Names.beside(kernel), address_taken(kernel.body), bool(chosen[rw.VECTORS]), {}
        )
        kernel = kernel.with_body(_hoisted(kernel.body, whole, Polynomials(kernel.body)))
        aligned = {draft.position_of(name): width for name, width in whole.aligned.items()}
        return draft.with_kernel(kernel).assuming(aligned=aligned)


class _Kernel(NamedTuple):
    """What all its runs share."""

    buffers: Buffers
    names: Names
    address_taken: frozenset[str]
    wants_vectors: bool
    aligned: dict[str, int]  # in bytes, what the vector loads need of each buffer


def _hoisted(body: Block, whole: _Kernel, polynomials: Polynomials) -> Block:
    statements, run = list[Node](), _Run(whole, polynomials)
    for statement in _flat(body):
        if isinstance(statement, Declare | Evaluate) or _is_passable(statement):
            run.add(statement)
        else:
            statements += [*run.finish(), _within(statement, whole, polynomials)]
            run = _Run(whole, polynomials)
    return block([*statements, *run.finish()])


def _within(node: Node, whole: _Kernel, polynomials: Polynomials) -> Node:
    if isinstance(node, Block):
        return _hoisted(node, whole, polynomials)
    if not isinstance(node, (If, *LOOPS)):
        return node
    bounds = counted(node, whole.address_taken) if whole.wants_vectors else None
    if bounds and (start := literal(bounds.start)) is not None:  # its step may align an index
        counter, polynomials = bounds.counter, polynomials.copy()
        trips = Verbatim((f"trips of {counter}",), type=counter.type)
        steps = binary(trips, "*", number(bounds.step, counter.type))
        polynomials.define(counter, binary(steps, "+", number(start, counter.type)))
    return node.mapped(lambda each: _within(each, whole, polynomials))


def _flat(body: Block) -> Iterator[Node]:
    """Each variable has a name of its own, so inner braces need not end a run."""
    for statement in body.statements:
        if isinstance(statement, Block) and not statement.has(DeclareShared):
            yield from _flat(statement)
        else:
            yield statement


def _is_passable(statement: Node) -> bool:
    """A branch that loads nothing. Others get runs of their own."""
    return isinstance(statement, If) and not (
        has_escaping_jump(statement) or statement.has(*LOOPS) or reads_memory(statement)
    )


class _Run:
    def __init__(self, whole: _Kernel, polynomials: Polynomials) -> None:
        self._whole, self._polynomials = whole, polynomials.copy()
        self._changed = set(whole.address_taken)  # since the start of the run
        self._stored: defaultdict[str, list[Node | None]] = defaultdict(list)  # None: anywhere
        self._addresses: list[Node] = []  # declarations, moved to the start
        self._loads: dict[object, Load] = {}
        self._statements: list[Node] = []

    def add(self, statement: Node) -> None:
        if isinstance(statement, Declare) and self._declares_address(statement):
            self._addresses.append(statement)
            self._polynomials.define(statement.variable, statement.value)
            return
        self._changed |= assigned(statement)
        # Unless it is the statement's last act, a store may come before one of its loads.
        action = statement.expression if isinstance(statement, Evaluate) else None
        last = whole_of(action.target) if isinstance(action, Assign) else None
        stores = [each for each in targets(statement) if isinstance(each, Access)]
        self._note([each for each in stores if each is not last])
        is_simple = not isinstance(statement, If)
        self._statements.append(self._with_loads(statement, stores) if is_simple else statement)
        self._note([each for each in stores if each is last])

    def finish(self) -> Iterator[Node]:
        loads, whole = list(self._loads.values()), self._whole
        yield from self._addresses
        vectors, lanes = as_vectors(loads * whole.wants_vectors, whole.names, whole.aligned)
        yield from vectors
        yield from (declare(load.name, lanes.get(load.name, load.source)) for load in loads)
        yield from self._statements

    def _declares_address(self, statement: Declare) -> bool:
        return (
            statement.value is not None
            and statement.variable.type.form in ("integer", "pointer")
            and statement.variable.name not in self._polynomials.changing
            and self._is_known(statement.value)
        )

    def _is_known(self, value: Node) -> bool:
        """Whether it has, at the start of the run, the value that it has here."""
        return is_fixed(value, self._changed)

    def _note(self, stores: list[Access]) -> None:
        for store in stores:
            if isinstance(store, Element) and (buffer := self._whole.buffers.buffer_of(store)):
                self._stored[buffer].append(store.index if self._is_known(store.index) else None)

    def _with_loads(self, statement: Node, stores: list[Access]) -> Node:
        places = [*stores, *(whole_of(each.place) for each in statement.find(Address))]
        loaded = {}
        for node in certain(statement):
            is_load = isinstance(node, Access) or (isinstance(node, Call) and node.kind == "read")
            if is_load and node not in places and (name := self._load(node)):
                loaded[node] = name
        return statement.replacing(loaded) if loaded else statement

    def _load(self, source: Node) -> Variable | None:
        buffers, polynomials = self._whole.buffers, self._polynomials
        if not source.type.name or not all(map(self._is_known, source.children)):
            return None
        key: object = str(source)
        index = None
        if isinstance(source, Element) and (buffer := buffers.buffer_of(source)):
            index = Index.of(source.index, polynomials)
            key = buffer, index
            if not all(s and are_apart(s, source.index, polynomials) for s in self._stored[buffer]):
                return None
        elif not buffers.never_changes(source):
            return None
        elif isinstance(source, Call):
            key = source.name, *map(self._key_of, source.arguments)
        if key not in self._loads:
            stem = next((each for each in source.find(Variable) if not each.type.size), "value")
            name = self._whole.names.variable(f"{stem}_ahead", source.type)
            self._loads[key] = Load(name, source, index)
        return self._loads[key].name

    def _key_of(self, argument: Node) -> object:
        """Equal for arguments that are provably the same."""
        if argument.type.bits < 32:
            return str(argument)
        return tuple(Index.of(argument, self._polynomials, lane) for lane in argument.type.lanes)
