"""Turn a corpus into the problems that can be tuned, and the reasons why the rest cannot."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from tunesmith.digests import canonical_json
from tunesmith.errors import TunesmithError
from tunesmith.outcomes import Unfit
from tunesmith.settings.tuning import TuneSettings
from tunesmith.specs.bindings import bindings_of, missing_keys
from tunesmith.specs.kernel import Kernel
from tunesmith.specs.problem import Problem, with_sizes
from tunesmith.specs.spec import Size
from tunesmith.storage.corpus import read_kernels

if TYPE_CHECKING:
    from tunesmith.inference.completion import Completion

# A work-group size is worth a few seconds at most. Most kernels finish their list well before.
_WORK_GROUP_SECONDS = {"rapid": 0.5, "normal": 2.0}


@dataclass
class Workload:
    problems: list[Problem] = field(default_factory=list)
    left_out: list[tuple[Kernel, Unfit]] = field(default_factory=list)
    # Those of `problems` that rest on guesses, by version. None may be launched unscreened.
    guesses: dict[str, "Completion"] = field(default_factory=dict)
    left_alone: list["Completion"] = field(default_factory=list)  # only screened
    refused: dict[tuple[str, str], Unfit] = field(default_factory=dict)  # by version and size


def workload_of(corpus: Path, settings: TuneSettings) -> Workload:
    workload = Workload()
    for kernel in read_kernels(corpus):
        own = settings.kernels.get(kernel.name)
        sizes = own.sizes if own else None
        if problem := _stated_problem(kernel, sizes):
            workload.problems.append(problem)
            continue
        # Imported here, so that a source with complete specs pays nothing for it.
        from tunesmith.inference.completion import IncompleteError, complete

        try:
            completion = complete(kernel, sizes, settings.work_groups)
        except IncompleteError as error:
            workload.left_out.append((kernel, Unfit(error.verdict, error.reason)))
            continue
        if completion.left_alone:
            workload.left_alone.append(completion)
        else:
            workload.problems.append(completion.problem)
            workload.guesses[completion.problem.version] = completion
    return workload


def sizes_of(problem: Problem) -> dict[str, Size]:
    """By key, each once. Shards count through the problems' sizes in this order."""
    return {canonical_json(size): size for size in problem.spec.sizes}


def settings_for(problem: Problem, settings: TuneSettings) -> TuneSettings:
    """A short list of work-group sizes needs no model, and less time. A kernel's own entry wins."""
    if problem.inferred:
        seconds = _WORK_GROUP_SECONDS.get(settings.work_groups, settings.seconds)
        changes = {"seconds": min(seconds, settings.seconds), "strategy": "random"}
        settings = settings.model_copy(update=changes)
    return settings.for_kernel(problem.name)


def _stated_problem(kernel: Kernel, sizes: tuple[Size, ...] | None) -> Problem | None:
    """None unless the spec says everything."""
    spec = kernel.spec
    if not spec:
        return None
    _check_counts(kernel)
    if spec.screen or not (spec.global_size or spec.launches):
        return None
    problem = Problem(**dict(kernel) | {"spec": with_sizes(spec, sizes)})
    bindings = (each for launch in problem.launches for each in bindings_of(problem, launch))
    lacks = any(missing_keys(each.parameter, each.argument, kernel.code) for each in bindings)
    return None if lacks else problem


def _check_counts(kernel: Kernel) -> None:
    """All configurations share their inputs and outputs, or they could not be compared."""
    assert kernel.spec
    spec = kernel.spec
    parameters = (each for signature in kernel.signatures.values() for each in signature.parameters)
    local = {each.name for each in parameters if each.kind == "local"}
    for launch in spec.launches:
        local |= {str(given) for name, given in launch.arguments.items() if name in local}
    for name, argument in spec.arguments.items():
        if argument.count and not argument.scratch and name not in local:
            for parameter in sorted(argument.count.names & spec.parameters.keys()):
                raise TunesmithError(
                    f"the spec of `{kernel.name}` ({kernel.origin}): arguments.{name}.count: "
                    f"depends on the parameter `{parameter}`; give a count that is enough for "
                    "every configuration, or add `scratch: true` if it is no input or result"
                )
