"""Answer a request: parse its text once, and cut out each kernel."""

import re
from collections.abc import Iterator, Sequence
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
from tunesmith.extract.parsing.outline import Outline, Unit
from tunesmith.extract.parsing.requests import Answer, Request, refusal
from tunesmith.extract.parsing.shapes import fixed_names, shape_of
from tunesmith.extract.parsing.signatures import required_local_size, signature_of
from tunesmith.extract.parsing.slicing import Slicer, text_of
from tunesmith.extract.records import Finding
from tunesmith.specs.signature import Parameter, Signature
from tunesmith.syntax.compiler import Compiler, Declaration, Error, Parsed
from tunesmith.syntax.lexing import DEFINITION, DIRECTIVE, KERNEL_HEAD, Lines, mask
from tunesmith.syntax.limits import RefusedError

_RIVALS = 64  # definitions of one name
_MACRO_USE = re.compile(r"([A-Z][A-Z0-9_]+)\s*\(")
_SEEMS_KERNEL = re.compile(r"\b(?:__)?kernel\b|\bget_global_id\b|\bKERNEL\b")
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
        self._baseline = _defined({name: values[0] for name, values in request.parameters.items()})
        given = {k: v for k, v in request.defines.items() if k not in request.parameters}
        prelude = _as_bytes(self._baseline + _defined(given))
        self._prelude_lines = prelude.count("\n")
        self._text = prelude + _without_defines(_as_bytes(request.text), [*request.parameters])
        self._parsed = compiler.parse(self._text, request.options)
        self._outline = Outline(self._text, self._parsed)
        self._slicer = Slicer(self._outline, request.parameters)
        self._lines = Lines(self._text)
        self._types: dict[str, Parameter] = {}
        # Reading it as messy text would skip an #error, which says that something is missing.
        is_stopped = has_error_directive(self._outline, self._parsed.errors)
        self._is_garbled = is_garbled(self._parsed.errors) and not is_stopped
        self._fatal_errors = failed_directives(self._outline, self._parsed.errors)

    def answer(self) -> Answer:
        if self._is_garbled and any(len(each) > _RIVALS for each in self._slicer.declared.values()):
            # Many programs in one file, which are better read one by one, as messy text.
            return Answer(findings=(self._failure((), self._parsed.errors),), is_garbled=True)
        kernels: dict[str, list[Unit]] = {}
        for unit in self._outline.code:
            if self._line(unit.end) >= self._request.first_line and (
                unit.declarations or not self._outline.is_dead(unit)
            ):
                for name in sorted(unit.kernels):
                    kernels.setdefault(name, []).append(unit)
        wanted = self._request.wanted or {name: (name,) for name in kernels}
        findings = [self._finding(name, wanted[name], kernels) for name in wanted]
        is_program = kernels or KERNEL_HEAD.search(self._outline.bare)
        macros = dict(self._macros(with_parameters=True))
        return Answer(
            findings=tuple(findings or self._hidden_kernels()),
            provides=dict(self._definitions()) | macros,
            own_macros=tuple(macros) if is_program else (),
            values={} if is_program else dict(self._macros(with_parameters=False)),
            is_garbled=self._is_garbled,
        )

    def _hidden_kernels(self) -> Iterator[Finding]:
        """A file that seems to have kernels, but whose errors keep them from the compiler."""
        errors = self._fatal_errors or self._parsed.errors
        uses = (_MACRO_USE.match(unit.masked) for unit in self._outline.code)
        macros = [found[1] for found in uses if found and found[1] not in self._outline.macros]
        if errors and (macros or _SEEMS_KERNEL.search(self._outline.bare)):
            failure = self._failure((), errors)
            yield failure.model_copy(update={"missing": (*failure.missing, *sorted({*macros}))})

    def _line(self, offset: int) -> int:
        return self._lines.at(offset) - self._prelude_lines

    def _finding(
        self, name: str, entries: Sequence[str], kernels: dict[str, list[Unit]]
    ) -> Finding:
        if absent := [entry for entry in entries if entry not in kernels]:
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
        if hole := template_hole(self._outline, errors):
            reason = f"@{self._line(hole.offset)}: {hole.message}"
            return Finding(name="", status="compile_error", reason=reason)
        if units and self._needs_version_2(units, errors):
            remedy = "it is OpenCL C 2.0; give it a spec with `options: [-cl-std=CL2.0]`"
            reason = f"@{self._line(errors[0].offset)}: {errors[0].message}; {remedy}"
            return Finding(name="", status="compile_error", reason=reason)
        code = "\n".join(unit.masked for unit in units or self._outline.code)
        missing = missing_names(self._outline, code, errors, lambda t: self._compile(units, t)[1])
        telling = (each for each in errors if any(f"'{name}'" in each.message for name in missing))
        error = next(telling, errors[0])
        reason = f"@{self._line(error.offset)}: {error.message}"
        return Finding(name="", status="compile_error", reason=reason, missing=missing)

    def _needs_version_2(self, units: Sequence[Unit], errors: Sequence[Error]) -> bool:
        if self._fatal_errors or not _SEEMS_VERSION_2.search(errors[0].message):
            return False
        return not self._compiler.parse(text_of(self._outline, units), ["-cl-std=CL2.0"]).errors

    def _why_disabled(self, unit: Unit) -> str:
        if not unit.branches:
            return "the compiler does not see it as a kernel"
        group, index = unit.branches[-1]
        first = self._outline.groups[group][0]
        side = "the #else side of " if index else ""
        return f"@{self._line(first.start)}: it is under {side}#{first.verb} {first.masked.strip()}"

    def _signature(self, kernel: Declaration, code: str) -> Signature:
        signature = signature_of(kernel.cursor, self._types)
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


def _defined(values: dict[str, str] | dict[str, int]) -> str:
    return "".join(f"#define {name} {value}".rstrip() + "\n" for name, value in values.items())


def _without_defines(text: str, parameters: Sequence[str]) -> str:
    """Blank the file's own value for each parameter, which would override the tuner's.

    After an #undef, a new definition is the author's intent, and stays.
    """
    if not parameters:
        return text
    names = set(parameters)
    for found in DIRECTIVE.finditer(mask(text)):
        macro = DEFINITION.match(found["rest"])
        if macro and found["verb"] == "undef":
            names.discard(macro["name"])
        elif macro and found["verb"] == "define" and macro["name"] in names:
            blank = re.sub(r".", " ", text[found.start("hash") : found.end()])
            text = text[: found.start("hash")] + blank + text[found.end() :]
    return text


def _as_bytes(text: str) -> str:
    return text.encode().decode("latin-1")


def _as_text(text: str) -> str:
    return text.encode("latin-1").decode(errors="replace")
