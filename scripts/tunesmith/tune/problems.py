"""Turn a corpus into the problems that can be tuned, and the reasons why the rest cannot."""

from dataclasses import dataclass, field
from pathlib import Path

from tunesmith.errors import TunesmithError
from tunesmith.settings.tuning import TuneSettings
from tunesmith.specs.bindings import bindings_of
from tunesmith.specs.kernel import Kernel
from tunesmith.specs.problem import Problem
from tunesmith.storage.corpus import read_kernels
from tunesmith.tune.outcomes import Unfit


@dataclass
class Workload:
    problems: list[Problem] = field(default_factory=list)
    left_out: list[tuple[Kernel, Unfit]] = field(default_factory=list)


def workload_of(corpus: Path, settings: TuneSettings) -> Workload:
    workload = Workload()
    for kernel in read_kernels(corpus):
        try:
            workload.problems.append(_problem(kernel, settings))
        except Unfit as unfit:
            workload.left_out.append((kernel, unfit))
    return workload


def _problem(kernel: Kernel, settings: TuneSettings) -> Problem:
    spec = kernel.spec
    if not spec or not (spec.global_size or spec.launches):
        raise Unfit("no_spec", "it has no spec with a `global` size")
    own = settings.kernels.get(kernel.name)
    sizes = (own and own.sizes) or spec.sizes or ({},)
    if any(size.keys() != {*spec.size_names} for size in sizes):
        raise TunesmithError(
            f"config: tune.kernels.{kernel.name}.sizes: give each size the names that the spec "
            f"uses ({', '.join(spec.size_names)})"
        )
    problem = Problem(**dict(kernel) | {"spec": spec.model_copy(update={"sizes": sizes})})
    for launch in problem.launches:
        for binding in bindings_of(problem, launch):
            key = {"value": "value", "image": "shape", "sampler": "fill"}.get(
                binding.parameter.kind, "count"
            )
            if getattr(binding.argument, key) is None:
                raise Unfit("bad_arguments", f"the spec needs `arguments.{binding.name}.{key}`")
    return problem
