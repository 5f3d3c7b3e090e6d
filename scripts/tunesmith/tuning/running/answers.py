"""The right outputs, from the spec's reference where it has one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from tunesmith.outcomes import Unfit
from tunesmith.specs.spec import Spec
from tunesmith.specs.user_files import UserFile
from tunesmith.tuning.running.arguments import Arguments
from tunesmith.tuning.running.arrays import Array, clone, real_fields, same_bits
from tunesmith.tuning.running.expectation import describe_violation
from tunesmith.tuning.running.inputs import as_buffer
from tunesmith.tuning.running.tolerance import allowances
from tunesmith.tuning.running.user_functions import call, takes


def reference_answers(arguments: Arguments, changed: Sequence[str]) -> dict[str, Array]:
    """Those that the reference gives. `changed` names the buffers that the baseline changes."""
    spec, outputs = arguments.problem.spec, arguments.writable
    if not (reference := spec.reference):
        return {}
    offered: dict[str, object] = {**arguments.offered_to(reference, arguments.parameters)}
    for binding in arguments.bindings:
        if binding.parameter.kind == "value":
            scalar = arguments.scalar(binding, {**arguments.size, **arguments.parameters})
            plain = scalar.size == 1 and not scalar.dtype.names
            offered.setdefault(binding.name, scalar.item() if plain else scalar)
    for name in arguments.memory:
        offered[name] = clone(arguments.initial(name).array) if takes(reference, name) else None
    for alias, name in arguments.aliases.items():
        if takes(reference, alias) and offered[name] is None:
            offered[name] = clone(arguments.initial(name).array)
        offered[alias] = offered[name]
    with _discreetly(spec, reference):
        returned = call(reference, offered)
    where = f"{reference.path}:{reference.function}"
    if returned is None:
        initial = {name: arguments.initial(name).array for name in outputs if offered[name] is None}
        returned = {name: offered[name] for name in outputs} | initial
    elif not isinstance(returned, Mapping):
        names = changed if len(outputs) > 1 else outputs
        if not names:
            return {}
        if len(names) > 1:
            raise Unfit("bad_function", f"{where} must return a dict of {', '.join(names)}")
        returned = {names[0]: returned}
    returned = {arguments.aliases.get(name, name): given for name, given in returned.items()}
    if not returned or returned.keys() - {*outputs}:
        expected = ", ".join(outputs)
        raise Unfit("bad_function", f"{where} returns {[*returned]}; the outputs are {expected}")
    offered.clear()  # frees the copies
    with _discreetly(spec, reference):
        return {name: _answer(arguments, name, given, where) for name, given in returned.items()}


def _answer(arguments: Arguments, name: str, given: object, where: str) -> Array:
    """Where parameters pad a buffer, the answer may leave the padding out."""
    memory, count = arguments.memory[name], arguments.shared[name].argument.count
    what = f"`{name}` from {where}"
    if count and not count.names.isdisjoint(arguments.parameters):
        answer = as_buffer(given, memory.dtype, None, what)
        if 0 < len(answer) <= memory.items:
            return answer
    return as_buffer(given, memory.dtype, memory.items, what)


def disagreement(spec: Spec, name: str, got: Array, want: Array) -> str | None:
    """By the spec's own comparison, or else by the allowance of a typical value."""
    if spec.compare:
        pairs = zip(real_fields(got), real_fields(want), strict=True)
        if any(np.isnan(a).sum() > np.isnan(b).sum() for a, b in pairs):
            return "has NaN in place of a number"
        with _discreetly(spec, spec.compare):
            offered = {"name": name, "got": clone(got), "want": clone(want)}
            return _rejection(spec.compare, offered, is_private=bool(spec.recorded))
    if same_bits(got, want):
        return None
    return describe_violation(got, want, allowances(want, spec.tolerance), bool(spec.recorded))


def _rejection(compare: UserFile, offered: Mapping[str, object], is_private: bool) -> str | None:
    try:
        agrees = call(compare, offered)
    except Unfit as unfit:
        if not isinstance(unfit.__cause__, AssertionError):
            raise
        return f"{compare.function} rejects it" + ("" if is_private else f": {unfit.__cause__}")
    # A forgotten `return`, or an error's size in place of a verdict, would let everything through.
    if not (isinstance(agrees, bool) or getattr(agrees, "dtype", None) == np.bool_):
        where = f"{compare.path}:{compare.function}"
        given = "nothing" if agrees is None else f"{agrees!r:.40}"
        raise Unfit("bad_function", f"{where} returns {given}; it must return True if they agree")
    return None if np.all(agrees) else f"{compare.function} rejects it"


@contextmanager
def _discreetly(spec: Spec, function: UserFile) -> Iterator[None]:
    """What a function raises or returns may quote the recorded values that it was given."""
    try:
        yield
    except Unfit as unfit:
        if not spec.recorded:
            raise
        cause = unfit.__cause__
        fault = f"raised {type(cause).__name__}" if cause else "returns what does not fit"
        reason = f"{function.path}:{function.function} {fault} (recorded values are not shown)"
        raise Unfit(unfit.verdict, reason) from None
