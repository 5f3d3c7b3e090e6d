"""Put the bodies of helpers in the place of their calls, so that the rewrites reach them.

Every rewritten kernel starts from this, so it has no parameter. A helper that only works out a
value, with no loop, stays a call: the rewrites move and share such calls whole.

Precondition: the call is certain to happen when its statement runs, and nothing else in that
statement can tell whether it came first. The helper never returns from inside a loop.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from tunesmith.rewrites.analyses.effects import (
    address_taken,
    certain,
    changing,
    is_pure,
    reads_memory,
)
from tunesmith.rewrites.building import (
    Names,
    block,
    declare,
    indexed,
    store,
    with_statements,
    without_restrict,
)
from tunesmith.rewrites.built_ins import GLOBAL_QUERIES, GROUP_QUERIES
from tunesmith.rewrites.transforms.early_exits import without_exits
from tunesmith.rewrites.tree import (
    LOOPS,
    Assign,
    Block,
    Call,
    Declare,
    DeclareShared,
    Element,
    Evaluate,
    Function,
    Helper,
    If,
    Jump,
    Node,
    Number,
    Reduce,
    Shared,
    Sizeof,
    Variable,
    Verbatim,
    helpers_of,
)

_MOST_NODES = 2000  # that are added to one kernel


@lru_cache(maxsize=256)
def inlined(kernel: Function) -> Function:
    # A pragma, or a type that the kernel declares, could give a helper's text another meaning.
    has_types = any(not each.names for each in kernel.body.find(DeclareShared))
    if "FP_CONTRACT" in kernel.words or has_types or not any(helpers_of(kernel.body)):
        return kernel
    return kernel.with_body(_Inliner(kernel).within(kernel.body))


class _Inliner:
    def __init__(self, kernel: Function) -> None:
        self._names, self._room = Names.beside(kernel), _MOST_NODES
        self._address_taken = address_taken(kernel.body)
        shared = (name for each in kernel.body.find(DeclareShared) for name in each.names)
        own = (*shared, *(each.variable for each in kernel.parameters))
        self._hiding = kernel.body.variables | {*map(str, own)}

    def within(self, body: Block) -> Block:
        return with_statements(body, self._statement)

    def _statement(self, statement: Node) -> Iterator[Node]:
        if isinstance(statement, Declare | Evaluate | If):
            head = statement.test if isinstance(statement, If) else statement
            for call in reversed([each for each in certain(head) if isinstance(each, Call)]):
                if call.helper and self._may_move(call, head) and (found := self._body(call)):
                    before, result = found
                    yield from self.within(before).statements
                    if result:
                        yield from self._statement(statement.replacing({call: result}))
                    return
        yield statement

    def _may_move(self, call: Call, head: Node) -> bool:
        """Whether it may come before all else in its statement."""
        if not call.type.name:
            return isinstance(head, Evaluate) and head.expression is call
        inside = {*call.nodes}
        later = [each for each in head.nodes if each not in inside and call in each.nodes]
        beside = [c for each in later for c in each.children if c not in later and c is not call]
        if not all(map(is_pure, beside)):
            return False
        if is_pure(call):
            return True
        # The place of a plain store is not read.
        stored = [e.target for e in later if isinstance(e, Assign) and not isinstance(e, Reduce)]
        read = [part for e in beside for part in (e.children if e in stored else [e])]
        changed = self._address_taken | changing(call)
        return not any(reads_memory(each) or each.variables & changed for each in read)

    def _body(self, call: Call) -> tuple[Block, Variable | None] | None:
        """The statements that do the call, and the variable that then holds its value."""
        helper = call.helper
        assert helper
        if not (_is_worthwhile(call) and self._fits(helper, call)):
            return None
        result = self._names.variable(f"{call.name}_result", call.type) if call.type.name else None
        declared = block([*helper.parameters, helper.body])
        *parameters, body = self._names.copy_of(declared).statements
        start, passed = list[Node](), {}
        for parameter, argument in zip(parameters, call.arguments, strict=True):
            assert isinstance(parameter, Declare)
            if self._can_stand_for(argument, parameter.variable, body, call):
                passed[parameter.variable.name] = argument
            else:
                start.append(replace(without_restrict(parameter), value=argument))

        def instead(jump: Jump) -> list[Node]:
            if not jump.value:
                return []
            return [store(result, jump.value) if result else Evaluate(jump.value)]

        body = _with_subscripts(body.substituted(passed))
        if (statements := without_exits([body], "return", instead)) is None:
            return None
        match statements[-1:]:
            case [Evaluate(Assign(target, _, value))] if result and target is result:
                statements[-1] = declare(result, value)
            case _ if result:
                start.append(declare(result))
        self._room -= len(helper.body.nodes)
        self._address_taken |= address_taken(block(statements + start))
        return block(start + statements), result

    def _fits(self, helper: Helper, call: Call) -> bool:
        body = helper.body
        named = {each.name for each in body.nodes if isinstance(each, Call | Shared)}
        named |= {str(each) for each in body.find(Verbatim)}  # such as an enumerator or a sampler
        return (
            helper.is_movable
            and len(body.nodes) <= self._room
            and len(helper.parameters) == len(call.arguments)
            and not any(each.extents for each in helper.parameters)
            and not body.has(DeclareShared)
            and named.isdisjoint(self._hiding)
        )

    def _can_stand_for(self, argument: Node, parameter: Variable, body: Node, call: Call) -> bool:
        """Whether it needs no copy."""
        if parameter.type.form in ("image", "sampler"):
            return True
        is_measured = any(parameter.name in each.variables for each in body.find(Sizeof))
        if not isinstance(argument, Variable | Number) or parameter.name in changing(body):
            return False
        element = parameter.type.element
        is_alike = bool(element and element.name) and argument.type.element == element
        if argument.type.form == "array":
            return is_alike and not is_measured
        is_alike |= bool(parameter.type.name) and argument.type == parameter.type
        return is_alike and argument.variables.isdisjoint(self._address_taken | changing(call))


def _is_worthwhile(call: Call) -> bool:
    helpers = [*helpers_of(replace(call, arguments=()))]
    asks = any(each.words & (GLOBAL_QUERIES | GROUP_QUERIES) for each in helpers)
    return call.kind == "effect" or asks or any(each.body.has(*LOOPS) for each in helpers)


def _with_subscripts(node: Node) -> Node:
    """Where an array has come to stand for a pointer."""
    node = node.mapped(_with_subscripts)
    if isinstance(node, Element) and node.pointer.type.form == "array":
        return indexed(node.pointer, node.index, node.type)
    return node
