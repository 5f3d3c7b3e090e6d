"""Part a store from the loads that lead to it, so that other loads can come in between.

`a[i] += x` becomes `v = a[i]; v += x; a[i] = v`. The arithmetic stays one expression, so the
compiler may fuse the same multiplications and additions as before.
"""

from tunesmith.rewrites.effects import is_access, is_pure, reads_memory, whole_of
from tunesmith.rewrites.tree import (
    Function,
    Names,
    Node,
    assignment,
    declare,
    evaluate,
    variable,
    with_statements,
)


def with_stores_apart(kernel: Function, names: Names) -> Function:
    def split(statement: Node) -> list[Node]:
        action = statement[0] if statement.kind == "evaluate" else statement
        if action.kind not in ("assign", "effect") or not all(map(is_pure, action.children)):
            return [statement]
        if action.kind == "effect":  # such as `vstore4` or `write_imagef`
            loading = [each for each in action.children if each.type.name and reads_memory(each)]
            values = {each: variable(names.fresh("value"), each.type) for each in loading}
            declarations = [declare(name, value) for value, name in values.items()]
            return [*declarations, statement.changed(values.get)]
        place = action[0]
        is_plain = action.label == "="
        if not (place.type.name and is_access(whole_of(place))):
            return [statement]
        if is_plain and not reads_memory(action[1]):
            return [statement]
        value = variable(names.fresh("value"), place.type)
        update = [] if is_plain else [evaluate(action.with_children([value, *action.children[1:]]))]
        stored = evaluate(assignment(place, value))
        return [declare(value, action[1] if is_plain else place), *update, stored]

    return kernel.with_body(with_statements(kernel.body, split))
