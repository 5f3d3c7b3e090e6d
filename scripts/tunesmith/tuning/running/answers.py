"""The right outputs, from the spec's reference where it has one."""

from collections.abc import Mapping

import numpy as np

from tunesmith.outcomes import Unfit
from tunesmith.specs.spec import Spec
from tunesmith.specs.user_files import UserFile
from tunesmith.tuning.programs import Candidate
from tunesmith.tuning.running.expectation import describe_violation
from tunesmith.tuning.running.inputs import (
    Array,
    as_buffer,
    call,
    clone,
    fields,
    same_bits,
    scalar_value,
)
from tunesmith.tuning.running.launcher import Launcher
from tunesmith.tuning.running.tolerance import bounds


def reference_answers(
    launcher: Launcher,
    baseline: Candidate,
    inputs: Mapping[str, Array],
    outputs: Mapping[str, Array],
) -> dict[str, Array]:
    """For each writable buffer. The baseline answers for those that the reference does not."""
    reference = launcher.problem.spec.reference
    if not reference:
        return dict(outputs)
    values = {**launcher.size, **baseline.parameters}
    offered: dict[str, object] = dict(launcher.size)
    for binding in launcher.bindings:
        if binding.parameter.kind == "value":
            scalar = scalar_value(binding, values)
            plain = scalar.size == 1 and not scalar.dtype.names
            offered.setdefault(binding.name, scalar.item() if plain else scalar)
    copies = {name: clone(contents) for name, contents in inputs.items()}
    returned = call(reference, offered | copies)
    where = f"{reference.path}:{reference.function}"
    if returned is None:
        returned = {name: copies[name] for name in outputs}
    elif not isinstance(returned, Mapping):
        changed = [name for name in outputs if not same_bits(inputs[name], outputs[name])]
        names = changed if len(outputs) > 1 else [*outputs]
        if not names:
            return dict(outputs)
        if len(names) > 1:
            raise Unfit("bad_function", f"{where} must return a dict of {', '.join(names)}")
        returned = {names[0]: returned}
    if not returned or returned.keys() - outputs.keys():
        expected = ", ".join(outputs)
        raise Unfit("bad_function", f"{where} returns {[*returned]}; the outputs are {expected}")
    return dict(outputs) | {
        name: as_buffer(given, outputs[name].dtype, outputs[name].size, f"`{name}` from {where}")
        for name, given in returned.items()
    }


def disagreement(spec: Spec, name: str, got: Array, answers: Mapping[str, Array]) -> str | None:
    """By the spec's own comparison, or else by the widest allowance."""
    want = answers[name]
    if spec.compare:
        pairs = zip(fields(got), fields(want), strict=True)
        if any(a.dtype.kind == "f" and np.isnan(a).sum() > np.isnan(b).sum() for a, b in pairs):
            return "has NaN in place of a number"
        return _rejection(spec.compare, {"name": name, "got": got, "want": clone(want)})
    if same_bits(got, want):
        return None
    for values, wanted in zip(fields(got), fields(want), strict=True):
        if found := describe_violation(values, wanted, *bounds(wanted, spec.tolerance)):
            return found
    return None


def _rejection(compare: UserFile, offered: Mapping[str, object]) -> str | None:
    try:
        agrees = call(compare, offered)
    except Unfit as unfit:
        if not isinstance(unfit.__cause__, AssertionError):
            raise
        return f"{compare.function} rejects it: {unfit.__cause__}"
    # A forgotten `return`, or an error's size in place of a verdict, would let everything through.
    if not (isinstance(agrees, bool) or getattr(agrees, "dtype", None) == np.bool_):
        where = f"{compare.path}:{compare.function}"
        given = "nothing" if agrees is None else f"{agrees!r:.40}"
        raise Unfit("bad_function", f"{where} returns {given}; it must return True if they agree")
    return None if np.all(agrees) else f"{compare.function} rejects it"
