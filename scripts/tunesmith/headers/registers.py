"""Compile a plan's expression trees into the straight-line program that the C++ lookup runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tunesmith.expressions import Call, Node

_OPERATIONS = {
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "/": "divide",
    "%": "modulo",
    "ceil_div": "ceil_div",
    "<<": "shift_left",
    ">>": "shift_right",
    "&": "bit_and",
    "|": "bit_or",
    "^": "bit_xor",
    "==": "equal",
    "!=": "unequal",
    "<": "less",
    "<=": "at_most",
    ">": "greater",
    ">=": "at_least",
    "min": "smaller",
    "max": "larger",
    "and": "both",
    "or": "either",
    "if": "choose",
}


@dataclass(frozen=True)
class RegisterProgram:
    """The registers hold the inputs, the constants, the precomputed values and then the results."""

    constants: list[int]
    precomputed: list[Node]  # they depend on no input, so each configuration stores their values
    instructions: list[str]
    registers: dict[Node, int]


def compile_trees(trees: Iterable[Node], inputs: Sequence[str]) -> RegisterProgram:
    constants: dict[int, None] = {}
    precomputed: dict[Node, None] = {}
    calls: dict[Call, None] = {}

    def visit(node: Node) -> None:
        if isinstance(node, int):
            constants[node] = None
        elif not uses(node, inputs):
            precomputed[node] = None
        elif isinstance(node, Call) and node not in calls:
            for operand in node.operands:
                visit(operand)
            calls[node] = None

    for tree in trees:
        visit(tree)
    order: list[Node] = [*inputs, *constants, *precomputed, *calls]
    registers = {node: index for index, node in enumerate(order)}
    instructions = []
    for call in calls:
        a, b, c, *_ = [*(registers[operand] for operand in call.operands), 0]
        instructions.append(f"{{Op::{_OPERATIONS[call.operator]}, {a}, {b}, {c}}}")
    return RegisterProgram([*constants], [*precomputed], instructions, registers)


def uses(node: Node, names: Sequence[str]) -> bool:
    return (
        any(uses(each, names) for each in node.operands)
        if isinstance(node, Call)
        else node in names
    )
