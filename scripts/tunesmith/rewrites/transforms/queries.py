"""Give other answers to `get_global_id` and its like."""

from collections.abc import Mapping

from tunesmith.rewrites.building import brackets
from tunesmith.rewrites.tree import Call, Function, Node, literal

Answers = Mapping[tuple[str, int], Node]  # by function and axis


def answering(kernel: Function, answers: Answers) -> Function:
    def answer(node: Node) -> Node | None:
        if isinstance(node, Call) and len(node.arguments) == 1 and not node.helper:
            axis = literal(node.arguments[0])
            found = None if axis is None else answers.get((node.name, axis))
            return found and brackets(found)
        return None

    return kernel.with_body(kernel.body.changed_below(answer, Call))


def asked_by(kernel: Function) -> set[str]:
    return {call.name for call in kernel.body.find(Call)}
