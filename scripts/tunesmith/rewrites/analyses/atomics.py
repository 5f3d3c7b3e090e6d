"""Whether the order in which work-items make their atomic operations can change a result."""

from tunesmith.rewrites.analyses.buffers import Buffers
from tunesmith.rewrites.built_ins import ATOMICS, habit_of
from tunesmith.rewrites.tree import Call, Evaluate, Function, Variable

_COMMUTING = {"add": "+", "sub": "+", "inc": "+", "dec": "+"} | {
    name: name for name in ("min", "max", "and", "or", "xor")
}


def atomics_commute(kernel: Function) -> bool:
    """Whether they only gather integers by one operation, in buffers that nothing else touches."""
    if any(habit_of(word) == ATOMICS for word in kernel.helper_words | kernel.skipped_words):
        return False
    calls = [each for each in kernel.body.find(Call) if habit_of(each.name) == ATOMICS]
    unused = {each.expression for each in kernel.body.find(Evaluate)}
    if not calls or not unused.issuperset(calls) or any(each.helper for each in calls):
        return False
    # The same bytes as another type of integer have another order, and carry elsewhere.
    operations = {(_COMMUTING.get(call.name.partition("_")[2]), call.type) for call in calls}
    buffers = Buffers(kernel, ())
    targets = [name for call in calls for name in buffers.origins(call.arguments[0])]
    uses = [each.name for each in kernel.body.find(Variable) if each.name in targets]
    direct = [each.name for call in calls for each in call.arguments[0].find(Variable)]
    operation, type = operations.pop()
    return (
        bool(operation and type.bits and not operations)
        and len(targets) == len(calls)
        and sorted(uses) == sorted(targets) == sorted(name for name in direct if name in targets)
        and kernel.skipped_words.isdisjoint(targets)
    )
