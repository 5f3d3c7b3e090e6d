"""The text to compile for one configuration, or for several at once."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tunesmith.specs.problem import Problem


@dataclass(frozen=True)
class Program:
    source: str
    options: str
    binary: bytes | None = None  # absent where the driver's own cache is the cheaper way


@dataclass(frozen=True)
class Candidate:
    """A configuration, and where its kernels are."""

    parameters: Mapping[str, int]
    program: Program
    suffix: str = ""  # of its kernels' names in that program


def program_alone(problem: Problem, parameters: Mapping[str, int]) -> Program:
    """Exactly what the generated headers make the user's program build."""
    return Program(problem.code, problem.build_options(parameters))


def can_combine(problem: Problem) -> bool:
    """Whether renaming by macros keeps copies of the code apart and leaves their meaning alone."""
    macros, symbols = _macros_touched(problem.code), _to_rename(problem)
    tested = " ".join(re.findall(r"^\s*#\s*(?:if|elif).*", problem.code, re.MULTILINE))
    return (
        {*problem.spec.entry_points} <= symbols
        and not symbols & (macros | {*problem.macros} | {*re.findall(r"\w+", tested)})
        # A copy must not inherit from the one before, or lose what the options defined.
        and not re.search(r"__COUNTER__|__LINE__|FP_CONTRACT|#\s*include", problem.code)
        and not macros & {*re.findall(r"-D\s*(\w+)", " ".join(problem.spec.options))}
    )


def combine(problem: Problem, copies: Sequence[Mapping[str, int]]) -> tuple[Program, list[str]]:
    """One program for all, since every build has a fixed cost. Also each copy's suffix."""
    if len(copies) == 1:
        return program_alone(problem, copies[0]), [""]
    suffixes = [f"_copy{index}" for index in range(len(copies))]
    touched, symbols = _macros_touched(problem.code), sorted(_to_rename(problem))
    lines = []
    for parameters, suffix in zip(copies, suffixes, strict=True):
        defined = {name: str(parameters[name]) for name in problem.macros}
        defined |= {symbol: symbol + suffix for symbol in symbols}
        # Pushed and popped, not undefined: the code may redefine a macro of the compiler's.
        saved = sorted(touched | {*defined})
        lines += [f'#pragma push_macro("{name}")' for name in saved]
        lines += [f"#define {name} {value}" for name, value in defined.items()]
        lines += [problem.code, ""]
        lines += [f'#undef {name}\n#pragma pop_macro("{name}")' for name in saved]
    return Program("\n".join(lines) + "\n", " ".join(problem.spec.options)), suffixes


def _to_rename(problem: Problem) -> set[str]:
    """A macro that is called in a declaration, as in `typedef JOIN(a, b) c`, declares nothing."""
    return {*problem.symbols} - {*re.findall(r"#\s*define\s+(\w+)\(", problem.code)}


def _macros_touched(code: str) -> set[str]:
    return {*re.findall(r"#\s*(?:define|undef)\s+(\w+)", code)}
