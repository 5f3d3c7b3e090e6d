"""What a kernel's figures rest on."""

from typing import Literal

from tunesmith.specs.problem import Problem

Basis = Literal["recording", "spec", "guess", "import"]


def basis_of(problem: Problem | None) -> Basis:
    """A guessed argument may make a kernel do other work than it does in its program."""
    if problem is None:
        return "import"
    if problem.spec.recorded:
        return "recording"
    return "guess" if problem.inferred or problem.guessed or problem.spec.screen else "spec"
