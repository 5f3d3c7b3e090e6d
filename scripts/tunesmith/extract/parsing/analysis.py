"""Answer a request: parse its text once, and cut out each kernel."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from tunesmith.digests import digest
from tunesmith.extract.parsing.diagnosis import (
    failed_directives,
    has_error_directive,
    is_garbled,
    missing_names,
    template_hole,
    unknown_names,
)
from tunesmith.extract.parsing.given_macros import as_lines, overriding_the_device, yielding_to
from tunesmith.extract.parsing.outline import Outline, Unit
from tunesmith.extract.parsing.requests import Answer, Request, Wish, refusal
from tunesmith.extract.parsing.shapes import fixed_names, shape_of
from tunesmith.extract.parsing.signatures import required_local_size, signature_of
from tunesmith.extract.parsing.slicing import Slicer, text_of
from tunesmith.extract.records import Finding
from tunesmith.specs.signature import Parameter, Signature
from tunesmith.syntax.compiler import Compiler, Declaration, Error, Parsed, is_cxx, standard_of
from tunesmith.syntax.lexing import KERNEL_HEAD, NOT_CUDA, WORD, Lines
from tunesmith.syntax.limits import RefusedError

_RIVALS = 64  # definitions of one name
_MACRO_USE = re.compile(r"([A-Z][A-Z0-9_]+)\s*\(")
_SEEMS_KERNEL = re.compile(r"\b(?:__)?kernel\b|\bget_global_id\b|\bKERNEL\b")
_SEEMS_CXX = re.compile(r"\b(?:template\s*<|namespace\s+\w|class\s+\w|constexpr|auto\s+\w+\s*=)|::")
_SEEMS_VERSION_2 = re.compile(r"atomic_|work_group_|memory_|_linear_id|pipe|address space|2\.0")


def analyse(request: Request, compiler: Compiler) -> Answer:
    try:
        return _Analysis(request, compiler).answer()
    except RefusedError as error:
        return refusal(str(error))
    except (RecursionError, MemoryError):
        return refusal("its macros or types are nested too deeply")


class _Analysis:
    def __init__(self, request: Request, compiler: Compiler) -> None:
        self._request, self._compiler = request, compiler
        self._baseline = as_lines({name: values[0] for name, values in request.parameters.items()})
        given = {k: v for k, v in request.defines.items() if k not in request.parameters}
        prelude = _as_bytes(self._baseline + as_lines(given))
        self._prelude_lines = prelude.count("\n")
        overriding = {k: _as_bytes(v) for k, v in given.items() if k in request.overriding}
        text, staying = yielding_to(_as_bytes(request.text), request.parameters, overriding)
        self._text = prelude + text
        own_start = len(text) - len(text.split("\n", request.first_line - 1)[-1])
        staying += overriding_the_device(text, request.by_device, own_start)
        self._contradictions = [replace(own, start=own.start + len(prelude)) for own in staying]
        self._parsed = compiler.parse(self._text, request.options)
        self._outline = Outline(self._text, self._parsed)
        self._slicer = Slicer(self._outline, request.parameters, is_cxx(request.options))
        self._lines = Lines(self._text)
        self._known_types: dict[str, Parameter] = {}
        # Reading it as messy text would skip an #error, which says that something is missing.
        is_stopped = has_error_directive(self._outline, self._parsed.errors)
        self._is_garbled = is_garbled(self._parsed.errors) and not is_stopped
        self._fatal_errors = failed_directives(self._outline, self._parsed.errors)

    def answer(self) -> Answer:
        if self._request.wishes:
            return Answer(excerpts=tuple(map(self._excerpt, self._request.wishes)))
        if self._is_garbled and any(len(each) > _RIVALS for each in self._slicer.declared.values()):
            # Many programs in one file, which are better read one by one, as messy text.
            return Answer(findings=(self._failure((), self._parsed.errors),), is_garbled=True)
        kernels = self._kernels
        wanted = self._request.wanted or {name: (name,) for name in kernels}
        findings = [self._finding(name, wanted[name]) for name in wanted]
        is_program = kernels or KERNEL_HEAD.search(self._outline.bare)
        macros = dict(self._macros(with_parameters=True))
        return Answer(
            findings=tuple(findings or self._hidden_kernels()),
            provides=dict(self._definitions()) | macros,
            own_macros=tuple(macros) if is_program else (),
            values={} if is_program else dict(self._macros(with_parameters=False)),
            is_garbled=self._is_garbled,
        )

    @cached_property
    def _kernels(self) -> dict[str, list[Unit]]:
        kernels: dict[str, list[Unit]] = {}
        for unit in self._outline.code:
            if self._line(unit.end) >= self._request.first_line and (
                unit.declarations or not self._outline.is_dead(unit)
            ):
                for name in sorted(unit.kernels):
                    kernels.setdefault(name, []).append(unit)
        return kernels

    def _excerpt(self, wish: Wish) -> tuple[tuple[int, str], ...]:
        if not all(entry in self._kernels for entry in wish.entry_points):
            return ()
        roots = [unit for entry in wish.entry_points for unit in self._kernels[entry]]
        return tuple(
            (line, _as_text(self._text[unit.start : unit.end]))
            for unit in self._slicer.excerpt(roots, wish.values)
            if (line := self._line(unit.start)) > 0
        )

    def _hidden_kernels(self) -> Iterator[Finding]:
        """A file that seems to have kernels, but whose errors keep them from the compiler."""
        errors = self._fatal_errors or self._parsed.errors
        uses = (_MACRO_USE.match(unit.masked) for unit in self._outline.code)
        macros = [found[1] for found in uses if found and found[1] not in self._outline.macros]
        if errors and (macros or self._is_cuda or _SEEMS_KERNEL.search(self._outline.bare)):
            failure = self._failure((), errors)
            yield failure.model_copy(update={"missing": (*failure.missing, *sorted({*macros}))})

    def _line(self, offset: int) -> int:
        return self._lines.at(offset) - self._prelude_lines

    def _finding(self, name: str, entries: Sequence[str]) -> Finding:
        kernels = self._kernels
        if absent := [entry for entry in entries if entry not in kernels]:
            if self._is_cuda:
                return Finding(name=name, status="compile_error", reason=NOT_CUDA)
            reason = f"the file has no kernel `{absent[0]}` under these defines"
            return Finding(name=name, status="disabled", reason=reason)
        roots = [unit for entry in entries for unit in kernels[entry]]
        line = self._line(next((unit for unit in roots if unit.declarations), roots[0]).start)
        units = self._slicer.slice(roots)
        parsed, errors = self._parsed, self._fatal_errors or self._errors_in(units)
        if not self._fatal_errors and (self._is_garbled or not self._slicer.is_certain(units)):
            had_errors = bool(errors)
            parsed, errors = self._compile(units)
            if errors and not had_errors:
                units = self._slicer.slice(roots, generous=True)
                parsed, errors = self._compile(units)
        code = _as_text(self._code(units))
        found = {each.names[0]: each for each in parsed.declarations if each.is_kernel}
        errors = errors or list(self._undefined_functions(units))
        if errors:
            place = {"name": name, "line": line, "code": code}
            return self._failure(units, errors).model_copy(update=place)
        if overridden := next(self._overridden(units), None):
            reason = self._placed(overridden)
            return Finding(name=name, line=line, code=code, status="compile_error", reason=reason)
        if not found.keys() >= {*entries}:
            reason = self._why_disabled(roots[0])
            return Finding(name=name, line=line, code=code, status="disabled", reason=reason)
        return Finding(
            name=name,
            line=line,
            code=code,
            shape=self._shape(units),
            signatures={entry: self._signature(found[entry], code) for entry in entries},
            symbols=tuple(sorted({n for unit in units if not unit.verb for n in unit.names})),
            types=self._types(),
        )

    def _errors_in(self, units: Sequence[Unit]) -> list[Error]:
        errors = self._parsed.errors
        return [each for each in errors if any(u.start <= each.offset <= u.end for u in units)]

    def _code(self, units: Sequence[Unit]) -> str:
        return text_of(self._outline, (u for u in units if u.start >= len(self._baseline)))

    def _compile(self, units: Sequence[Unit], text: str = "") -> tuple[Parsed, list[Error]]:
        """The slice alone, and its errors at their offsets in the whole text."""
        shifts = [(0, 0)]
        for unit in units:
            shifts.append((len(text), unit.start - len(text)))
            text += self._text[unit.start : unit.end] + "\n"
        parsed = self._compiler.parse(text, self._request.options)
        errors = []
        for error in parsed.errors:
            shift = next(shift for start, shift in reversed(shifts) if start <= error.offset)
            errors.append(Error(error.offset + shift, error.message))
        return parsed, errors

    @cached_property
    def _bodiless(self) -> dict[str, int]:
        functions = [each for each in self._parsed.declarations if each.is_function and each.names]
        defined = {each.names[0] for each in functions if each.has_body}
        return {
            each.names[0]: each.start
            for each in functions
            if each.names[0] not in defined and "asm" not in self._text[each.start : each.end + 12]
        }

    def _undefined_functions(self, units: Sequence[Unit]) -> Iterator[Error]:
        """A prototype satisfies the compiler, but not the linker."""
        declared = {name for unit in units for name in unit.names if not name.startswith("__")}
        if not (names := self._bodiless.keys() & declared):
            return
        # One that is called only under an #if that is off needs no body, nor its prototype.
        rest = [unit for unit in units if unit.verb or not unit.names or unit.names - names]
        complaints = " ".join(error.message for error in self._compile(rest)[1])
        for name in sorted(names):
            if f"'{name}'" in complaints or any(name in unit.names for unit in rest):
                yield Error(
                    self._bodiless[name], f"no body for the declaration of function '{name}'"
                )

    def _failure(self, units: Sequence[Unit], errors: Sequence[Error]) -> Finding:
        if cause := template_hole(self._outline, errors) or self._known_cause(units, errors[0]):
            return Finding(name="", status="compile_error", reason=self._placed(cause))
        code = "\n".join(unit.masked for unit in units or self._outline.code)
        missing = missing_names(self._outline, code, errors, lambda t: self._compile(units, t)[1])
        telling = (each for each in errors if any(f"'{name}'" in each.message for name in missing))
        reason = self._placed(next(telling, errors[0]))
        return Finding(name="", status="compile_error", reason=reason, missing=missing)

    def _placed(self, error: Error) -> str:
        return f"@{self._line(error.offset)}: {error.message}"

    def _known_cause(self, units: Sequence[Unit], error: Error) -> Error | None:
        if self._fatal_errors:
            return None
        cause = self._clash(units, error) or self._other_language(units, error)
        return Error(error.offset, cause) if cause else None

    def _clash(self, units: Sequence[Unit], error: Error) -> str | None:
        """A given macro without which the line compiles has replaced a name in the code."""
        line = self._line(error.offset)
        words = {*WORD.findall(self._lines.text_at(self._outline.masked, error.offset))}
        for macro in (u for u in units if self._line(u.start) <= 0 and u.names & words):
            rest = [unit for unit in units if unit is not macro]
            if all(self._line(each.offset) != line for each in self._compile(rest)[1]):
                (name,) = macro.names
                kind = "parameter" if name in self._request.parameters else "define"
                return (
                    f"the {kind} `{name}` reaches the code as a macro, and so replaces the name "
                    f"`{name}` on this line; rename one of them"
                )
        return None

    def _other_language(self, units: Sequence[Unit], error: Error) -> str | None:
        if self._is_cuda:
            return NOT_CUDA
        if not units or standard_of(self._request.options) != standard_of(()):
            return None
        if self._is_cxx_text:
            return "it is C++ for OpenCL; give it a spec with `options: [-cl-std=CLC++]`"
        if not _SEEMS_VERSION_2.search(error.message):
            return None
        if self._compiler.parse(text_of(self._outline, units), ["-cl-std=CL2.0"]).errors:
            return None
        remedy = "give it a spec with `options: [-cl-std=CL2.0]`"
        return f"{error.message}; it is OpenCL C 2.0; {remedy}"

    @cached_property
    def _is_cuda(self) -> bool:
        return "__global__" in self._outline.bare and "__global__" not in self._outline.macros

    @cached_property
    def _is_cxx_text(self) -> bool:
        if not _SEEMS_CXX.search(self._outline.bare):
            return False
        return not is_garbled(self._compiler.parse(self._text, ["-cl-std=CLC++"]).errors)

    def _overridden(self, units: Sequence[Unit]) -> Iterator[Error]:
        """A user's define that the text replaces before the kernel uses it."""
        for own in self._contradictions:
            given = self._outline.macros[own.name][0]
            is_kept = any(unit.start <= own.start < unit.end for unit in units)
            if is_kept and not self._slicer.is_used(given, units):
                cause = "has no effect, since this line gives the macro another value"
                yield Error(own.start, f"the define `{own.name}` {cause}; remove one of the two")

    def _types(self) -> dict[str, str]:
        """The scalar or vector type that each name stands for, if it does."""
        types: dict[str, str] = {}
        for name in self._request.types:
            probe = f"\n__kernel void tunesmith_probe(__global {name}* pointer) {{}}"
            parsed = self._compiler.parse(self._text + probe, self._request.options)
            if all(each.offset < len(self._text) for each in parsed.errors):
                value = signature_of(parsed.declarations[-1].cursor, {}).parameters[0].type
                types |= {name: value.spelling} if value.scalar else {}
        return types

    def _why_disabled(self, unit: Unit) -> str:
        if not unit.branches:
            return "the compiler does not see it as a kernel"
        group, index = unit.branches[-1]
        first = self._outline.groups[group][0]
        side = "the #else side of " if index else ""
        return f"@{self._line(first.start)}: it is under {side}#{first.verb} {first.masked.strip()}"

    def _signature(self, kernel: Declaration, code: str) -> Signature:
        signature = signature_of(kernel.cursor, self._known_types)
        if "reqd_work_group_size" not in code:
            return signature

        def parse_after(probe: str) -> object:
            text = self._baseline + _as_bytes(f"{code}\n{probe}")
            return self._compiler.parse(text, self._request.options).declarations[-1].cursor

        size = required_local_size(kernel.cursor, parse_after)
        return signature.model_copy(update={"required_local_size": size})

    def _shape(self, units: Sequence[Unit]) -> str:
        fixed = fixed_names(units)
        texts = ((self._text[unit.start : unit.end], unit) for unit in units)
        return digest([shape_of(text, unit, fixed) for text, unit in texts])

    def _definitions(self) -> Iterator[tuple[str, str]]:
        """After an error, the compiler may take an unknown type for the name being declared."""
        unknown = {*unknown_names(self._outline, self._parsed.errors)}
        for unit in self._outline.code:
            if any(each.has_body or not each.is_function for each in unit.declarations):
                for name in unit.names - unit.kernels - unknown:
                    yield name, digest(unit.masked.split())

    def _macros(self, with_parameters: bool) -> Iterator[tuple[str, str]]:
        for name, history in self._outline.macros.items():
            defines = [u.masked for u in history if u.verb == "define" and self._line(u.start) > 0]
            if defines and defines[0].lstrip().startswith(f"{name}(") == with_parameters:
                yield name, digest(" ".join(defines).split())


def _as_bytes(text: str) -> str:
    return text.encode().decode("latin-1")


def _as_text(text: str) -> str:
    return text.encode("latin-1").decode(errors="replace")
