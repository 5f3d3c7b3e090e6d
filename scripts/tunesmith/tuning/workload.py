"""Turn a corpus into the problems that can be tuned, and the reasons why the rest cannot."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from tunesmith.digests import canonical_json
from tunesmith.errors import TunesmithError
from tunesmith.logs import logger
from tunesmith.outcomes import Unfit
from tunesmith.replacements import offering
from tunesmith.rewrites import offer
from tunesmith.settings.tuning import KernelSettings, TuneSettings
from tunesmith.specs.bindings import bindings_of, missing_keys
from tunesmith.specs.kernel import Kernel
from tunesmith.specs.problem import Problem, with_sizes
from tunesmith.specs.recorded import RecordedLaunch
from tunesmith.specs.rewriting import SPREAD, WORK_GROUP
from tunesmith.specs.spec import Size, Tolerance
from tunesmith.storage.corpus import read_kernels

if TYPE_CHECKING:
    from tunesmith.inference.completion import Completion

# A work-group size is worth a few seconds at most. Most kernels finish their list well before.
_WORK_GROUP_SECONDS = {"rapid": 0.5, "normal": 2.0}
_LEAST_SECONDS, _LEAST_TRIALS = 0.5, 8  # for a recorded launch, however small its share
_SLOW_RUNS = 30  # on top, since a few trials would use up the budget of a slow launch
_MINOR_SHARE = 0.02  # of a program's device time, for all its quickest kernels together
_SAVED_BY_SPREADING = 0.99  # of a kernel's time, at best; the quicker ones then matter
_TOO_QUICK = f"it is among the kernels that together take at most {_MINOR_SHARE:.0%} of the time"


@dataclass
class Workload:
    problems: list[Problem] = field(default_factory=list)
    left_out: list[tuple[Kernel, Unfit]] = field(default_factory=list)
    # Those of `problems` that rest on guesses, by version. None may be launched unscreened.
    guesses: dict[str, "Completion"] = field(default_factory=dict)
    left_alone: list["Completion"] = field(default_factory=list)  # only screened
    refused: dict[tuple[str, str], Unfit] = field(default_factory=dict)  # by version and size


def workload_of(corpus: Path, settings: TuneSettings) -> Workload:
    return workload_from(read_kernels(corpus), settings)


def workload_from(kernels: Iterable[Kernel], settings: TuneSettings) -> Workload:
    workload, kernels = Workload(), list(kernels)
    recorded = dict(_recorded_problems(kernels, settings))
    for index, kernel in enumerate(kernels):
        own = settings.kernels.get(kernel.name)
        sizes = own.sizes if own else None
        if kernel.spec and kernel.spec.recorded:
            if index in recorded:
                workload.problems.append(recorded[index])
            else:
                workload.left_out.append((kernel, Unfit("minor", _TOO_QUICK)))
            continue
        if problem := _stated_problem(kernel, sizes):
            workload.problems.append(with_options(problem, settings))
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
        else:  # the kernel is screened as it was written
            workload.problems.append(with_options(completion.problem, settings))
            workload.guesses[workload.problems[-1].version] = completion
    return workload


def with_options(problem: Problem, settings: TuneSettings) -> Problem:
    """With its replacements, and the tolerance and rewrites that the config and spec ask for."""
    return offering.offer(_with_rewrites(problem, settings), problem.spec)


def _with_rewrites(problem: Problem, settings: TuneSettings) -> Problem:
    spec, own = problem.spec, settings.kernels.get(problem.name, KernelSettings())
    is_bare = problem.inferred or bool(spec.recorded and spec.parameters.keys() <= {*WORK_GROUP})
    common = settings.tolerance if is_bare and spec.tolerance == Tolerance() else None
    if tolerance := own.tolerance or common:
        problem = problem.amended(tolerance=tolerance)
    wishes = (own.rewrites, spec.rewrites, settings.rewrites and is_bare)
    if not next(wish for wish in wishes if wish is not None):
        return problem
    offered = offer(problem)
    if not offered.spec.rewriting and (own.rewrites or spec.rewrites):
        from tunesmith.rewrites.space import obstacle_of

        logger.warning("`%s` is tuned as written: %s", problem.name, obstacle_of(problem))
    return offered


def sizes_of(problem: Problem) -> dict[str, Size]:
    """By key, each once. Shards count through the problems' sizes in this order."""
    return {canonical_json(size): size for size in problem.spec.sizes}


def settings_for(
    problem: Problem, settings: TuneSettings, size: Mapping[str, int] | None = None
) -> TuneSettings:
    """The budget and the search of one case. A kernel's own entry in the config wins."""
    spec = problem.spec
    changes: dict[str, object] = {}
    if spec.recorded and (launch := spec.recorded.launch_at(size)):
        changes |= _budget_of(launch, settings)
    elif problem.inferred:
        seconds = _WORK_GROUP_SECONDS.get(settings.work_groups, settings.seconds)
        changes = {"seconds": min(seconds, settings.seconds)}
    if spec.parameters.keys() == {*WORK_GROUP} and (problem.inferred or spec.recorded):
        changes["strategy"] = "random"  # a short list needs no model
    return settings.model_copy(update=changes).for_kernel(problem.name)


def _budget_of(launch: RecordedLaunch, settings: TuneSettings) -> dict[str, float]:
    """A recording's launches share one budget of time. Returns diminish, hence the root."""
    seconds = max(settings.seconds * launch.share, min(_LEAST_SECONDS, settings.seconds))
    each_run = launch.device_ms / max(launch.launches, 1) / 1000
    seconds += min(_SLOW_RUNS * each_run, settings.seconds / 2)
    count = round(settings.evaluations * launch.share**0.5)
    return {"seconds": seconds, "evaluations": max(count, min(_LEAST_TRIALS, settings.evaluations))}


def _recorded_problems(
    kernels: Sequence[Kernel], settings: TuneSettings
) -> Iterator[tuple[int, Problem]]:
    """By their kernels' places. Those too quick to repay their tuning are left out."""
    shares: defaultdict[str, list[tuple[float, int]]] = defaultdict(list)  # by recording
    for index, each in enumerate(kernels):
        if recorded := each.spec and each.spec.recorded:
            shares[recorded.folder].append((sum(it.share for it in recorded.launches), index))
    for waiting in map(sorted, shares.values()):
        expected = 1.0  # of the recording's time, once the slower kernels are tuned
        while waiting:
            is_minor = 0 < sum(share for share, _ in waiting) <= _MINOR_SHARE * expected
            share, index = waiting.pop()
            if not is_minor or _is_asked_for(kernels[index], settings):
                problem = with_options(_recorded_problem(kernels[index], settings), settings)
                expected -= share * _SAVED_BY_SPREADING * (SPREAD in problem.spec.parameters)
                yield index, problem


def _is_asked_for(kernel: Kernel, settings: TuneSettings) -> bool:
    spec = kernel.spec
    is_amended = spec and (spec.parameters or spec.rewrites or spec.replacements)
    return kernel.name in settings.kernels or bool(is_amended)


def _recorded_problem(kernel: Kernel, settings: TuneSettings) -> Problem:
    from tunesmith.inference.completion import with_work_groups

    if kernel.name in settings.kernels and settings.kernels[kernel.name].sizes:
        raise TunesmithError(
            f"config: tune.kernels.{kernel.name}.sizes: a recorded kernel has the sizes at which "
            "the program launched it; remove this, and record the program on other inputs"
        )
    return with_work_groups(Problem(**dict(kernel)), settings.work_groups)


def _stated_problem(kernel: Kernel, sizes: tuple[Size, ...] | None) -> Problem | None:
    """None unless the spec says everything."""
    spec = kernel.spec
    if not spec:
        return None
    if spec.screen or not (spec.global_size or spec.launches):
        return None
    problem = Problem(**dict(kernel) | {"spec": with_sizes(spec, sizes)})
    bindings = (each for launch in problem.launches for each in bindings_of(problem, launch))
    lacks = any(missing_keys(each.parameter, each.argument, kernel.code) for each in bindings)
    return None if lacks else problem
