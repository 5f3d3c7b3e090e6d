"""Complete a kernel's spec, or make up one that tunes only its work-group size."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tunesmith.errors import TunesmithError
from tunesmith.inference.arguments import can_make, guess_argument
from tunesmith.inference.body import Body
from tunesmith.inference.geometry import AXES, Geometry, own_geometry, stated_geometry
from tunesmith.inference.indifference import dependence
from tunesmith.rewrites.built_ins import habits_in
from tunesmith.rewrites.work_groups import with_other_groups, work_group_space
from tunesmith.settings.tuning import WorkGroupMode
from tunesmith.specs.bindings import bindings_of, missing_keys
from tunesmith.specs.kernel import Kernel
from tunesmith.specs.problem import Problem, with_sizes
from tunesmith.specs.rewriting import WORK_GROUP
from tunesmith.specs.spec import Argument, Size, Spec

_SCREENED_EXTENTS = {1: 4096, 2: 128, 3: 16}  # for kernels that no other device will see


class IncompleteError(TunesmithError):
    """No sound guess can be made. The message names the key to add, where one would help."""

    def __init__(self, verdict: str, reason: str) -> None:
        super().__init__(verdict, reason)
        self.verdict, self.reason = verdict, reason


@dataclass(frozen=True)
class Completion:
    problem: Problem
    left_alone: str | None = None  # why it is only screened
    has_spec: bool = True
    guessed_launch: bool = False
    varies_guessed_launch: bool = False  # the spec has its own parameters or `local` as well


def complete(kernel: Kernel, sizes: Sequence[Size] | None, mode: WorkGroupMode) -> Completion:
    """`sizes` are the config's, in place of the spec's or the guessed one."""
    spec = kernel.spec or Spec(kernel=kernel.name)
    for parameter in (p for each in kernel.signatures.values() for p in each.parameters):
        if not can_make(parameter):
            reason = f"no `{parameter.type.spelling}` can be made for `{parameter.name}`"
            remedy = "use a buffer in its place, or leave this kernel untuned"
            raise IncompleteError("unsupported", f"{reason}; {remedy}")
    if spec.global_size or spec.launches:
        problem = Problem(**dict(kernel) | {"spec": with_sizes(spec, sizes)})
        return Completion(_with_arguments(problem, None))
    return _with_launch(kernel, spec, sizes, mode)


def is_indifferent(problem: Problem) -> bool:
    """Whether its result cannot depend on the size of its work-groups."""
    values = (value for each in problem.spec.parameters.values() for value in each)
    if habits_in(
        each for each in values if isinstance(each, str)
    ):  # as in `SPACE: [global, local]`
        return False
    signatures = problem.signatures.items()
    return not any(dependence(_body_of(problem, problem.spec, n), each) for n, each in signatures)


def with_work_groups(problem: Problem, mode: WorkGroupMode) -> Problem:
    """A recorded kernel with other work-group sizes to try, if they cannot change its result."""
    return with_other_groups(problem, mode) if is_indifferent(problem) else problem


def _body_of(kernel: Kernel, spec: Spec, name: str) -> Body:
    """As the baseline makes it, at the first size."""
    problem = kernel if isinstance(kernel, Problem) else Problem(**dict(kernel) | {"spec": spec})
    size = spec.sizes[0] if spec.sizes else {}
    return Body(kernel.code, name, problem.build_options(spec.baseline, size))


def _with_launch(
    kernel: Kernel, spec: Spec, sizes: Sequence[Size] | None, mode: WorkGroupMode
) -> Completion:
    signature, body = kernel.signatures[spec.kernel], _body_of(kernel, spec, spec.kernel)
    geometry, size = own_geometry(body, signature)
    why = dependence(body, signature)
    has_choices = bool(spec.parameters or spec.local_size)
    if why and has_choices:
        wanted = "`global`" if spec.local_size else "`global` and `local`"
        reason = f"its launch cannot be guessed, since it {why}; add {wanted} to its spec"
        raise IncompleteError("incomplete_spec", reason)
    extents = _extents_among(spec, body) if spec.sizes else [*size]
    if spec.local_size and len(spec.local_size) != len(extents):
        reason = f"it seems to have {len(extents)} dimensions, unlike `local`; add `global`"
        raise IncompleteError("incomplete_spec", reason)
    left_alone = None
    if why:
        left_alone = f"its result can depend on the work-group size, since it {why}"
        most, sides = _SCREENED_EXTENTS[len(size)], zip(size.items(), geometry.group, strict=True)
        size = {axis: min(extent, -(-most // side) * side) for (axis, extent), side in sides}
    elif not body.dimensions and not has_choices:
        left_alone = "it never asks for its global id, so it is work for a single item"
    spec = with_sizes(spec.model_copy(update={"sizes": spec.sizes or (size,)}), sizes)
    own_sizes = {*spec.size_names} == {*size} and extents == [*size]
    launch: dict[str, Any] = {"global": extents}
    if spec.local_size:
        divides = [f"{a} % ({b}) == 0" for a, b in zip(extents, spec.local_size, strict=True)]
        unset = " and ".join(f"({each}) == 0" for each in spec.local_size)
        launch["constraints"] = [f"({unset}) or ({' and '.join(divides)})"]
    elif why:
        launch["local"] = geometry.group
    elif not spec.parameters and (own_sizes or not body.words & {*WORK_GROUP}):
        grids = [[each[name] for name in extents] for each in spec.sizes]
        values, keys = work_group_space(extents, grids, mode)
        launch |= keys | {"parameters": values, "baseline": dict.fromkeys(values, 0)}
    launch["constraints"] = [*spec.constraints, *launch.get("constraints", ())]
    stated = {Spec.model_fields[key].alias or key: value for key, value in spec}
    problem = Problem(
        **dict(kernel) | {"spec": Spec.model_validate(stated | launch)},
        inferred=own_sizes and not has_choices,
    )
    problem = _with_arguments(problem, geometry if own_sizes else None)
    return Completion(problem, left_alone, bool(kernel.spec), True, has_choices)


def _extents_among(spec: Spec, body: Body) -> list[str]:
    """The sizes that are the global size: x, y and z, or those that guard the global ids."""
    axes = AXES[: max(body.dimensions, 1)]
    if {*spec.size_names} == {*axes}:
        return [*axes]
    guards = [[name for name, at in body.guards.items() if at == axis] for axis in range(len(axes))]
    passed = {
        name for name in spec.size_names if spec.arguments.get(name, Argument()).value is None
    }
    if all(len(names) == 1 and names[0] in passed for names in guards):
        return [names[0] for names in guards]
    reason = "its body does not show how many work-items the spec's `sizes` need; add `global`"
    raise IncompleteError("incomplete_spec", reason)


def _with_arguments(problem: Problem, own: Geometry | None) -> Problem:
    spec = problem.spec
    arguments, guessed = dict(spec.arguments), []
    own_parameters = spec.parameters.keys() - {*WORK_GROUP}
    for launch in problem.launches:
        signature, body = problem.signatures[launch.kernel], _body_of(problem, spec, launch.kernel)
        shipped = [_at_baseline(str(each), spec) for each in launch.global_size]
        geometry = own or stated_geometry(body, signature, shipped, spec.sizes[0])
        for binding in bindings_of(problem, launch):
            name, parameter = binding.name, binding.parameter
            # A scalar that happens to be called `x` is not the global size.
            is_namesake = own and name in AXES and name not in spec.arguments
            stated = Argument() if is_namesake else binding.argument
            if name in guessed or not (missing := missing_keys(parameter, stated, problem.code)):
                continue
            if own_parameters and (parameter.kind == "local" or stated.scratch):
                reason = f"`{name}` may grow with the parameters; add `arguments.{name}.count`"
                raise IncompleteError("incomplete_spec", reason)
            guess = guess_argument(parameter, signature.parameters, body, geometry)
            if stated.type and parameter.kind != "value":
                reason = f"`{name}` has a `type`; add `arguments.{name}.count`"
                raise IncompleteError("incomplete_spec", reason)
            given = {key: getattr(stated, key) for key in stated.model_fields_set}
            arguments[name] = Argument.model_validate(guess | given)
            if missing != ["format"]:
                guessed.append(name)
    return problem.amended(arguments=arguments).model_copy(update={"guessed": tuple(guessed)})


def _at_baseline(text: str, spec: Spec) -> str:
    return re.sub(r"\b[A-Za-z_]\w*", lambda word: str(spec.baseline.get(word[0], word[0])), text)
