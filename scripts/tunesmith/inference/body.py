"""What a kernel's tree says of its launch and its arguments."""

from collections.abc import Iterator
from functools import cached_property

from tunesmith.rewrites.analyses.effects import assignments, sources, whole_of
from tunesmith.rewrites.analyses.folding import value_of
from tunesmith.rewrites.analyses.guards import bounds_of_ids, without_conversions
from tunesmith.rewrites.building import Names, block
from tunesmith.rewrites.built_ins import IDS
from tunesmith.rewrites.directives import Line, lines_of
from tunesmith.rewrites.original import rough_tree
from tunesmith.rewrites.tree import (
    LOOPS,
    Access,
    Assign,
    Binary,
    Block,
    Call,
    Declare,
    Element,
    For,
    Function,
    Node,
    Reduce,
    Shared,
    Variable,
    literal,
)

_MOST_NODES = 20_000  # of the helpers that are followed
_PRODUCTS = ("mul24", "mad24")


class Body:
    """The tree is read only when it is asked for. If it cannot be, it counts as empty."""

    def __init__(self, code: str, name: str, options: str = "") -> None:
        self._code, self._name, self._options = code, name, options

    @cached_property
    def lines(self) -> list[Line]:
        """On every side of every `#if`. An extracted kernel has just the code that it reaches."""
        return [*lines_of(self._code), Line("", self._options.replace("=", " "))]

    @cached_property
    def words(self) -> set[str]:
        return {word for line in self.lines for word in line.words}

    @cached_property
    def kernel(self) -> Function | None:
        found = rough_tree(self._code, self._options, self._name)
        return found if isinstance(found, Function) else None

    @cached_property
    def tree(self) -> Block:
        """With each helper's body before its call, and the arguments in the parameters' places."""
        return _Follower(self.kernel).followed(self.kernel.body) if self.kernel else block([])

    @cached_property
    def dimensions(self) -> int:
        """0 if no work-item asks which one it is."""
        if self.kernel and not self.kernel.obstacle:
            calls = [(each.name, each.arguments) for each in self.tree.find(Call)]
            asked = [(name, literal(given[0])) for name, given in calls if _is_query(name, given)]
        else:
            asked = [*_queries_in(self.lines)]
        if all(name not in IDS for name, _ in asked):
            return 0
        return 1 + max((axis for _, axis in asked if axis in (0, 1, 2)), default=2)

    @cached_property
    def guards(self) -> dict[str, int]:
        """The names that a global id is compared with, as in `x >= width`, and that id's axis."""
        found = (
            bound for each in self.tree.find(Binary) for bound in bounds_of_ids(each, self.tree)
        )
        return {name: axis for axis, _, name in reversed([*found])}

    @cached_property
    def loop_bounds(self) -> set[str]:
        """The names that a loop counts up to, as in `for (k = 0; k < depth; k++)`."""
        found = set()
        for loop in self.tree.find(For):
            match loop.test and without_conversions(loop.test):
                case Binary(_, "<", limit):
                    limit = without_conversions(limit)
                    if isinstance(limit, Binary) and limit.operator == "-" and literal(limit.right):
                        limit = limit.left
                    found.add(name_of(limit))
        return found - assignments(self.tree).keys()

    @cached_property
    def products(self) -> list[tuple[Node, Node]]:
        return [*products_in(self.tree)]

    def divides_by(self, name: str) -> bool:
        operations = (each for each in self.tree.nodes if isinstance(each, Binary | Reduce))
        return any(e.operator[0] in "/%" and name_of(e.children[1]) == name for e in operations)

    def is_stride(self, name: str) -> bool:
        """Whether it parts the rows of a table, as in `y * step + x`."""
        sums = (each for each in self.tree.find(Binary) if each.operator == "+")
        terms = [term for each in sums for term in each.children]
        terms += [each for each in self.tree.find(Call) if each.name == "mad24"]
        factors = (each for term in terms for each in factors_of(without_conversions(term)))
        return self.dimensions > 1 and name in map(name_of, factors)

    def is_per_item(self, pointer: str) -> bool:
        """Whether each work-item has its own place in this buffer."""
        return any(call.name in IDS for each in self.offsets(pointer) for call in each.find(Call))

    def may_steer(self, pointer: str) -> bool:
        """Whether what it points to may become an index or a loop's bound."""
        if not self.kernel or self.kernel.obstacle:
            return True
        steering = block(each for node in self.tree.nodes for each in _steering_operands(node))
        return any(pointer in each.variables for each in sources(self.tree, steering))

    def holds_starts(self, pointer: str) -> bool:
        """Whether `pointer[i]` and `pointer[i + 1]` bound a range, as a sparse matrix's rows do."""
        copies = (each.value for each in self.tree.nodes if isinstance(each, Assign | Declare))
        limits = (each.right for each in self.tree.find(Binary) if each.operator == "<")
        values = [without_conversions(each) for each in (*copies, *limits) if each]
        loads = [each for each in values if isinstance(each, Element) and each.buffer == pointer]
        indices = {str(each.index) for each in loads if not any(products_in(each.index))}
        return self.tree.has(*LOOPS) and any(f"{each} + 1" in indices for each in indices)

    def offsets(self, pointer: str) -> list[Node]:
        """Every expression that takes part in an offset from this pointer."""
        direct = []
        for node in self.tree.nodes:
            match node:
                case Element(base, step) | Binary(base, "+", step) | Reduce(base, "+=", step):
                    direct += [step] * (base.type.form == "pointer" and pointer in base.variables)
        # What is loaded from memory is a value, and says nothing of how far the pointer reaches.
        inputs = sources(self.tree, block(direct))[1:]
        return direct + [each for each in inputs if not _loads(each)]

    def uses(self, name: str) -> list[Node]:
        """The nodes of which this variable is an operand."""
        return [
            n
            for n in self.tree.nodes
            for each in n.children
            if name_of(each) == name and name_of(n) != name
        ]

    def constant(self, node: Node) -> int | None:
        """The value of a whole number, or of a variable that only ever holds one."""
        changes = assignments(self.tree).get(name_of(node), [])
        return value_of(changes[0].value or node if len(changes) == 1 else node, {})


def name_of(node: Node) -> str:
    """Of a variable, whatever it is converted to. Empty for anything else."""
    found = without_conversions(node)
    return found.name if isinstance(found, Variable) else ""


def factors_of(node: Node) -> list[Node]:
    match node:
        case Binary(left, "*", right):
            return [left, right]
        case Call(name, arguments) if name in _PRODUCTS:
            return [*arguments[:2]]
    return []


def products_in(node: Node) -> Iterator[tuple[Node, Node]]:
    for factors in filter(None, map(factors_of, node.nodes)):
        yield without_conversions(factors[0]), without_conversions(factors[1])


def _steering_operands(node: Node) -> list[Node]:
    """Those that bound a loop or say where in memory. What goes to local memory may do so later."""
    if isinstance(node, LOOPS):
        return [each for each in node.children if not isinstance(each, Block)]
    if isinstance(node, Assign) and node.target.type.form != "pointer":
        whole = whole_of(node.target)
        return [node.value] * (isinstance(whole, Access | Shared) and whole.space == "local")
    has_memory = any(each.type.element or each.type.form == "image" for each in node.children)
    return [each for each in node.children if each.type.bits] * has_memory


def _loads(node: Node) -> bool:
    return node.has(Access) or any(call.kind == "read" for call in node.find(Call))


def _is_query(name: str, arguments: tuple[Node, ...]) -> bool:
    return len(arguments) == 1 and (name in IDS or name == "get_global_size")


def _queries_in(lines: list[Line]) -> Iterator[tuple[str, int | None]]:
    tokens = [token for line in lines for token in line.rest.split()]
    for name, axis in zip(tokens, tokens[2:], strict=False):
        if name in IDS:
            yield name, int(axis[0]) if axis[0].isdecimal() else None


class _Follower:
    """Unlike inlining, this keeps no meaning. It only shows what reaches what."""

    def __init__(self, kernel: Function) -> None:
        self._names, self._room = Names.beside(kernel), _MOST_NODES

    def followed(self, body: Block) -> Block:
        statements: list[Node] = []
        for statement in body.statements:
            heads = (each for each in statement.children if not isinstance(each, Block))
            for call in (c for head in heads for c in head.find(Call)):
                statements += self._body_of(call) if not isinstance(statement, Block) else ()
            inner = statement.changed(lambda n: self.followed(n) if isinstance(n, Block) else None)
            statements.append(inner)
        return block(statements)

    def _body_of(self, call: Call) -> list[Node]:
        if not call.helper or self._room < 0:
            return []
        self._room -= len(call.helper.body.nodes) + 1
        *parameters, body = self._names.copy_of(
            block([*call.helper.parameters, call.helper.body])
        ).statements
        start: list[Node] = []
        passed = {}
        for parameter, argument in zip(parameters, call.arguments, strict=False):
            assert isinstance(parameter, Declare)
            if name_of(argument) and parameter.variable.name not in assignments(body):
                passed[parameter.variable.name] = argument
            else:
                start.append(Declare("", parameter.variable, None, argument))
        return [*start, self.followed(block([body.substituted(passed)]))]
