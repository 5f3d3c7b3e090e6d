"""Have clang expand a program's own macros, so that every node of its tree has a text.

OpenCL's macros, such as `FLT_MAX`, stay as they are, because each driver has its own.
"""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from clang import cindex

from tunesmith.build_options import definitions
from tunesmith.rewrites.directives import Line, lines_of
from tunesmith.rewrites.layout import PRAGMA, laid_out, tokens_of
from tunesmith.rewrites.tree import NotRewritable
from tunesmith.syntax.compiler import Compiler
from tunesmith.syntax.lexing import (
    CONTINUES_CONDITION,
    OPENS_CONDITION,
    WORD,
    is_spelt_by,
)

_DRIVERS_MACRO = re.compile(r"(?:_|cl_|CLK?_|cles_|FP_|DBL_|HALF_|M_|POCL|LLVM|CLANG)\w*")
_BARE = ["-x", "cl", "-nostdinc", "-cl-no-stdinc", "-undef", "-w"]
_QUOTING = """#define tunesmith_quote(...) #__VA_ARGS__
#define tunesmith_expand(...) tunesmith_quote(__VA_ARGS__)"""
_OTHER_BRANCH = "#error This kernel was rewritten for a device that takes the other branch."


@dataclass(frozen=True)
class Expansion:
    text: str
    checks: str  # directives that stop a driver whose macros would have chosen other code
    skipped_words: frozenset[str]  # of the branches that are not taken
    obstacles: list[str]  # reasons why the text may not mean what the program does


@dataclass
class _Conditional:
    is_open: bool  # it is reached, and none of its branches has been taken so far
    is_live: bool = False
    chooses_code: bool = False
    tests: list[Line] = field(default_factory=list)


def expand(code: str, options: Sequence[str], compiler: Compiler) -> Expansion:
    from_options = [*lines_of("\n".join(_directives_for(options, code)))]
    lines = [*from_options, *lines_of(code)]
    live = _live_lines(lines, _taken_branches(lines, options, compiler))
    obstacles = [
        f"its text depends on `{str(line)[:40]}`"
        for line in live
        if line.verb in ("include", "error") or re.search(r"__LINE__|p\w+_macro\b", line.rest)
    ]
    text = laid_out(_expanded([line for line in live if line.verb != "if"]))
    if again := {line.macro for line in from_options} & {*WORD.findall(text)}:
        obstacles.append(f"its options would expand `{min(again)}` twice")
    checks = _checks([line for line in live if line not in from_options], live)
    taken = {*map(id, live)}
    skipped = (line for line in lines if id(line) not in taken and line.verb in ("", "define"))
    words = frozenset(word for line in skipped for word in WORD.findall(line.rest))
    return Expansion(text, checks, words, obstacles)


def _directives_for(options: Sequence[str], code: str) -> Iterator[str]:
    macros = definitions(options)
    text = " ".join([code, *(each.body for each in macros)])
    words = {*WORD.findall(text)}
    for each in macros:
        if each.is_portable:
            yield f"#define {each.head} {each.body}"
        elif each.name in words or ("##" in text and is_spelt_by(each.name, words)):
            raise NotRewritable(f"drivers read the quoting of `{each.text[:40]}` differently")
    if "-cl-fast-relaxed-math" in options:
        yield "#define __FAST_RELAXED_MATH__ 1"


def _taken_branches(lines: list[Line], options: Sequence[str], compiler: Compiler) -> set[int]:
    marked = []
    for index, line in enumerate(lines):
        if line.verb in (*OPENS_CONDITION, *CONTINUES_CONDITION):
            marked += [str(line), f"void tunesmith_branch_{index}();"]
        elif line.verb in ("define", "undef", "endif"):
            marked.append(str(line))
    parsed = compiler.parse("\n".join(marked).encode().decode("latin-1"), options)
    if parsed.errors:
        raise NotRewritable(f"its directives cannot be read: {parsed.errors[0].message}")
    return {int(name.rpartition("_")[2]) for each in parsed.declarations for name in each.names}


def _live_lines(lines: list[Line], taken: set[int]) -> list[Line]:
    """The lines that count. A test that chose code leaves an `if` that says what did not hold."""
    live: list[Line] = []
    stack = [_Conditional(is_open=False, is_live=True)]
    for index, line in enumerate(lines):
        if line.verb in OPENS_CONDITION:
            stack.append(_Conditional(is_open=stack[-1].is_live))
        top = stack[-1]
        if line.verb in (*OPENS_CONDITION, *CONTINUES_CONDITION):
            top.is_live = index in taken
            if top.is_open and line.verb != "else":
                live.append(Line("if", f"!({line.condition})" if top.is_live else line.condition))
                top.tests.append(live[-1])
            top.is_open &= not top.is_live
        elif line.verb == "endif":
            for test in () if stack.pop().chooses_code else top.tests:
                test.rest = "0"
        else:
            for each in stack:
                each.chooses_code |= not str(line).startswith("#pragma OPENCL EXTENSION")
            live += [line] * top.is_live
    return live


def _checks(own: list[Line], live: list[Line]) -> str:
    bodies: dict[str, list[str]] = {}
    for line in live:
        if line.verb == "define":
            bodies.setdefault(line.macro, []).extend(WORD.findall(line.rest))
    kept, needed = [], set()
    for line in reversed(own):
        if line.verb == "if":
            words = WORD.findall(line.rest)
            for word in words:
                words += {*bodies.get(word, ())} - {*words}
            if any(map(_DRIVERS_MACRO.fullmatch, words)):
                kept.append(f"{line}\n{_OTHER_BRANCH}\n#endif\n")
                needed |= {*words}
        elif line.verb in ("define", "undef") and line.macro in needed:
            kept.append(f"{line}\n")
    return "".join(reversed(kept))


def _expanded(lines: list[Line]) -> Iterator[str]:
    """Each run of code between two definitions is turned into a string, and read back."""
    words = {word for line in lines for word in WORD.findall(line.rest)} - {"__VA_ARGS__"}
    source = [_QUOTING, *(f"#undef {word}" for word in filter(_DRIVERS_MACRO.fullmatch, words))]
    run: list[str] = []
    for line in [*lines, Line("undef", PRAGMA)]:
        if line.verb == "pragma":  # only the argument of `unroll` is expanded
            is_hint = line.rest.startswith("unroll")
            run.append(f"{PRAGMA} ( {line.rest} )" if is_hint else f'_Pragma ( "{line.rest}" )')
        elif not line.verb:
            run.append(line.rest)
        elif line.verb in ("define", "undef"):
            quoted = f"tunesmith_expand({' '.join(run)})"
            source += [f"__constant char tunesmith_{len(source)}[] = {quoted};"] * bool(run)
            source.append(str(line))
            run = []
    text = "\n".join(source)
    if not text.isascii():
        raise NotRewritable("its code has characters beyond ASCII")
    unit = cindex.Index.create().parse("kernel.cl", _BARE, [("kernel.cl", text)])
    for error in unit.diagnostics:
        raise NotRewritable(f"its macros cannot be expanded: {error.spelling}")
    for node in unit.cursor.walk_preorder():
        if node.kind == cindex.CursorKind.STRING_LITERAL:
            yield from _with_pragmas(
                tokens_of(codecs.decode(node.spelling[1:-1], "unicode_escape"))
            )


def _with_pragmas(tokens: list[str]) -> Iterator[str]:
    remaining = iter(tokens)
    for token in remaining:
        if token not in (PRAGMA, "_Pragma"):
            yield token
            continue
        inside, depth = [], 0
        for each in remaining:
            inside.append(each)
            depth += (each == "(") - (each == ")")
            if not depth:
                break
        yield "#pragma " + " ".join(inside[1:-1]).strip('"')
