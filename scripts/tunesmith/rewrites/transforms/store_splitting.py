"""Part a store from the loads that lead to it, so that other loads can come in between.

`a[i] += x` becomes `v = a[i]; v += x; a[i] = v`. The arithmetic stays one expression, so the
compiler may fuse the same multiplications and additions as before.
"""

from dataclasses import replace

from tunesmith.rewrites.analyses.effects import is_pure, reads_memory, whole_of
from tunesmith.rewrites.building import Names, declare, store, with_statements
from tunesmith.rewrites.tree import Access, Assign, Call, Evaluate, Function, Node, Reduce


def with_stores_apart(kernel: Function) -> Function:
    names = Names.beside(kernel)

    def split(statement: Node) -> list[Node]:
        if not isinstance(statement, Evaluate):
            return [statement]
        match action := statement.expression:
            case _ if not all(map(is_pure, action.children)):
                pass
            case Call(_, arguments, "effect"):  # such as `vstore4` or `write_imagef`
                loading = [each for each in arguments if each.type.name and reads_memory(each)]
                values = {each: names.variable("value", each.type) for each in loading}
                declarations = [declare(name, value) for value, name in values.items()]
                return [*declarations, statement.replacing(values)]
            case Assign(place) if not (place.type.name and isinstance(whole_of(place), Access)):
                pass
            case Reduce(place):
                value = names.variable("value", place.type)
                update = Evaluate(replace(action, target=value))
                return [declare(value, place), update, store(place, value)]
            case Assign(place, _, given) if reads_memory(given):
                value = names.variable("value", place.type)
                return [declare(value, given), store(place, value)]
        return [statement]

    return kernel.with_body(with_statements(kernel.body, split))
