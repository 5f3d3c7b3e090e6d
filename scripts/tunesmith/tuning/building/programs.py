"""The text to compile for one configuration, or for several at once."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from tunesmith.build_options import definitions
from tunesmith.expressions import Value
from tunesmith.replacements.programs import text_of
from tunesmith.specs.problem import Problem
from tunesmith.syntax.lexing import KERNEL_HEAD, mask, without_directives
from tunesmith.tuning.building.live_macros import LiveMacros

Parameters = Mapping[str, Value]

_FUNCTION_HEAD = re.compile(r"\b(?!(?:return|else|do)\b)\w+\s+(?P<name>\w+)\s*\(")
_live_macros = lru_cache(maxsize=64)(LiveMacros)


@dataclass(frozen=True)
class Program:
    source: str
    options: str
    binary: bytes | None = None  # absent where the driver's own cache is the cheaper way


@dataclass(frozen=True)
class Candidate:
    """A configuration, and where its kernels are."""

    parameters: Parameters
    program: Program
    suffix: str = ""  # of its kernels' names in that program
    code: str = ""  # equal for configurations that are known to compile to the same code


@dataclass(frozen=True)
class Compilation:
    """What one configuration asks of the compiler."""

    alone: Program
    macros: Mapping[str, str]
    other_options: str  # those that define no parameter


@dataclass(frozen=True)
class BuildOrder:
    """A configuration to build."""

    parameters: Parameters
    compilation: Compilation
    code: str  # equal where the preprocessor gives the same text
    exact: str  # equal where the text and all the options are


def program_alone(
    problem: Problem, parameters: Parameters, size: Mapping[str, int] | None = None
) -> Program:
    """Exactly what the generated headers make the user's program build."""
    text = text_of(problem, parameters, size or {})
    return Program(text, problem.build_options(parameters, size))


def compilation_of(
    problem: Problem, parameters: Parameters, size: Mapping[str, int]
) -> Compilation:
    others = " ".join(problem.spec.options_with(parameters))
    macros = problem.macro_values(parameters, size)
    return Compilation(program_alone(problem, parameters, size), macros, others)


def order_for(problem: Problem, parameters: Parameters, size: Mapping[str, int]) -> BuildOrder:
    compilation = compilation_of(problem, parameters, size)
    text, others = compilation.alone.source, compilation.other_options
    live = _live_macros(text, others).among(compilation.macros) if compilation.macros else {}
    text_digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
    code, exact = f"{text_digest} {others} {live}", f"{text_digest}={compilation.alone.options}"
    return BuildOrder(parameters, compilation, code, exact)


def can_combine(problem: Problem) -> bool:
    """Whether renaming by macros keeps copies of the code apart and leaves their meaning alone."""
    macros, symbols = _macros_touched(problem.code), _to_rename(problem)
    tested = " ".join(re.findall(r"^\s*#\s*(?:if|elif).*", problem.code, re.MULTILINE))
    given = {*problem.macros, *problem.spec.size_macros}
    return (
        {*problem.spec.entry_points} <= symbols
        and not symbols & (macros | given | {*re.findall(r"\w+", tested)})
        # A copy must not inherit from the one before, or lose what the options defined.
        and not re.search(r"__COUNTER__|__LINE__|FP_CONTRACT|#\s*include", problem.code)
        and not macros & {each.name for each in definitions(problem.spec.options)}
    )


def combine(problem: Problem, copies: Sequence[Compilation]) -> tuple[Program, list[str]]:
    """One program for all, since every build has a fixed cost. Also each copy's suffix.

    The copies must have the same `other_options`.
    """
    if len(copies) == 1:
        return copies[0].alone, [""]
    suffixes = [f"_copy{index}" for index in range(len(copies))]
    symbols, lines = sorted(_to_rename(problem)), []
    for copy, suffix in zip(copies, suffixes, strict=True):
        defined = {**copy.macros, **{symbol: symbol + suffix for symbol in symbols}}
        # Pushed and popped, not undefined: the code may redefine a macro of the compiler's.
        saved = sorted(_macros_touched(copy.alone.source) | {*defined})
        lines += [f'#pragma push_macro("{name}")' for name in saved]
        lines += [f"#define {name} {value}" for name, value in defined.items()]
        lines += [copy.alone.source, ""]
        lines += [f'#undef {name}\n#pragma pop_macro("{name}")' for name in saved]
    return Program("\n".join(lines) + "\n", copies[0].other_options), suffixes


def with_static_helpers(problem: Problem, compilation: Compilation) -> Compilation:
    """With every function but the kernels declared `static`, which changes no kernel's meaning.

    A GPU's compiler otherwise optimises each helper on its own before it drops it, which can be a
    third of a build. Where the guess at a declaration is wrong, the text does not compile.
    """
    others = tuple(name for name in problem.symbols if name not in problem.spec.entry_points)
    text = _with_static(compilation.alone.source, others)
    return replace(compilation, alone=replace(compilation.alone, source=text))


@lru_cache(maxsize=16)
def _with_static(text: str, symbols: tuple[str, ...]) -> str:
    code = without_directives(mask(text))
    macros = re.findall(r"#\s*define\s+(\w+)", text)
    helpers = {*symbols} - {each["name"] for each in KERNEL_HEAD.finditer(code)} - {*macros}
    heads = (each for each in _FUNCTION_HEAD.finditer(code) if each["name"] in helpers)
    places = [each.start("name") for each in heads if not _is_internal(code, each.start("name"))]
    return "static ".join(text[a:b] for a, b in pairwise([0, *places, len(text)]))


def _is_internal(code: str, place: int) -> bool:
    start = max(code.rfind(mark, 0, place) for mark in ";{}")
    return bool(re.search(r"\b(?:static|inline|(?:__)?kernel)\b", code[start + 1 : place]))


def _to_rename(problem: Problem) -> set[str]:
    """A macro that is called in a declaration, as in `typedef JOIN(a, b) c`, declares nothing."""
    return {*problem.symbols} - {*re.findall(r"#\s*define\s+(\w+)\(", problem.code)}


@lru_cache(maxsize=16)
def _macros_touched(code: str) -> frozenset[str]:
    return frozenset(re.findall(r"#\s*(?:define|undef)\s+(\w+)", code))
