"""Rewrites of a kernel's text that keep its results, offered to the search as parameters."""

from collections.abc import Mapping

from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import Assumptions


def offer(problem: Problem) -> Problem:
    """With a parameter for each rewrite whose precondition the kernel meets."""
    return problem


def text_of(problem: Problem, parameters: Mapping[str, object], size: Mapping[str, int]) -> str:
    """The program to build. The kernel keeps its name and its arguments."""
    return problem.code


def assumptions(
    problem: Problem, parameters: Mapping[str, object], size: Mapping[str, int]
) -> Assumptions:
    """What a launch must meet for that program to do what the original does."""
    return Assumptions()
