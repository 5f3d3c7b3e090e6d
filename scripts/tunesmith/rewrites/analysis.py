"""What is known of one kernel. It is worked out once, and serves all its configurations."""

from collections.abc import Mapping
from functools import cached_property, lru_cache

from tunesmith.expressions import Value
from tunesmith.rewrites import constants
from tunesmith.rewrites.buffers import Buffers
from tunesmith.rewrites.parsing import read_kernel
from tunesmith.rewrites.tree import Function, NotRewritable
from tunesmith.specs.problem import Problem


class Analysis:
    def __init__(self, kernel: Function) -> None:
        self.kernel = kernel

    @cached_property
    def written(self) -> set[str]:
        return Buffers(self.kernel, ()).written

    @cached_property
    def foldable(self) -> set[str]:
        return constants.foldable(self.kernel)

    @cached_property
    def may_be_constant(self) -> set[str]:
        return constants.candidates(self.kernel) - self.foldable


def has_one_text(problem: Problem) -> bool:
    """Another value of a macro would make another kernel, of which nothing is known yet."""
    return not (problem.macros or problem.spec.size_macros or problem.spec.option_parameters)


def analysis_of(
    problem: Problem, parameters: Mapping[str, Value], size: Mapping[str, int]
) -> Analysis:
    """Of the kernel as its own parameters make it. Raises `NotRewritable`."""
    found = _analysis(problem.code, problem.build_options(parameters, size), problem.spec.kernel)
    if isinstance(found, str):
        raise NotRewritable(found)
    return found


@lru_cache(maxsize=256)
def _analysis(code: str, options: str, name: str) -> Analysis | str:
    try:
        return Analysis(read_kernel(code, [options], name))
    except NotRewritable as error:
        return str(error)
