"""Answer a request: parse its text once, and cut out each kernel."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from tunesmith.digests import digest
from tunesmith.extract.parsing.diagnosis import (
    unknown_names,
)
from tunesmith.extract.parsing.failures import FailureExplainer
from tunesmith.extract.parsing.outline import Unit
from tunesmith.extract.parsing.parsed_text import ParsedText, as_bytes, as_text
from tunesmith.extract.parsing.requests import Answer, Request, Wish, refusal
from tunesmith.extract.parsing.shapes import fixed_names, shape_of
from tunesmith.extract.parsing.signatures import required_local_size, signature_of
from tunesmith.extract.parsing.slicing import text_of
from tunesmith.extract.records import Finding
from tunesmith.specs.signature import Parameter, Signature
from tunesmith.syntax.compiler import Compiler, Declaration, Error
from tunesmith.syntax.lexing import KERNEL_HEAD, NOT_CUDA
from tunesmith.syntax.limits import RefusedError

_RIVALS = 64  # definitions of one name


def analyse(request: Request, compiler: Compiler) -> Answer:
    try:
        return _Analysis(ParsedText(request, compiler)).answer()
    except RefusedError as error:
        return refusal(str(error))
    except (RecursionError, MemoryError):
        return refusal("its macros or types are nested too deeply")


class _Analysis:
    def __init__(self, whole: ParsedText) -> None:
        self._whole, self._failures = whole, FailureExplainer(whole)
        self._known_types: dict[str, Parameter] = {}

    def answer(self) -> Answer:
        if self._whole.request.wishes:
            return Answer(excerpts=tuple(map(self._excerpt, self._whole.request.wishes)))
        if self._whole.is_garbled and any(
            len(each) > _RIVALS for each in self._whole.slicer.declared.values()
        ):
            # Many programs in one file, which are better read one by one, as messy text.
            return Answer(
                findings=(self._failures.failure((), self._whole.parsed.errors),), is_garbled=True
            )
        kernels = self._kernels
        wanted = self._whole.request.wanted or {name: (name,) for name in kernels}
        findings = [self._finding(name, wanted[name]) for name in wanted]
        is_program = kernels or KERNEL_HEAD.search(self._whole.outline.bare)
        macros = dict(self._macros(with_parameters=True))
        return Answer(
            findings=tuple(findings or self._failures.hidden_kernels()),
            provides=dict(self._definitions()) | macros,
            own_macros=tuple(macros) if is_program else (),
            values={} if is_program else dict(self._macros(with_parameters=False)),
            is_garbled=self._whole.is_garbled,
        )

    @cached_property
    def _kernels(self) -> dict[str, list[Unit]]:
        kernels: dict[str, list[Unit]] = {}
        for unit in self._whole.outline.code:
            if self._whole.line(unit.end) >= self._whole.request.first_line and (
                unit.declarations or not self._whole.outline.is_dead(unit)
            ):
                for name in sorted(unit.kernels):
                    kernels.setdefault(name, []).append(unit)
        return kernels

    def _excerpt(self, wish: Wish) -> tuple[tuple[int, str], ...]:
        if not all(entry in self._kernels for entry in wish.entry_points):
            return ()
        roots = [unit for entry in wish.entry_points for unit in self._kernels[entry]]
        return tuple(
            (line, as_text(self._whole.text[unit.start : unit.end]))
            for unit in self._whole.slicer.excerpt(roots, wish.values)
            if (line := self._whole.line(unit.start)) > 0
        )

    def _finding(self, name: str, entries: Sequence[str]) -> Finding:
        kernels = self._kernels
        if absent := [entry for entry in entries if entry not in kernels]:
            if self._failures.is_cuda:
                return Finding(name=name, status="compile_error", reason=NOT_CUDA)
            reason = f"the file has no kernel `{absent[0]}` under these defines"
            return Finding(name=name, status="disabled", reason=reason)
        roots = [unit for entry in entries for unit in kernels[entry]]
        line = self._whole.line(next((unit for unit in roots if unit.declarations), roots[0]).start)
        units = self._whole.slicer.slice(roots)
        parsed, errors = self._whole.parsed, self._whole.fatal_errors or self._errors_in(units)
        if not self._whole.fatal_errors and (
            self._whole.is_garbled or not self._whole.slicer.is_certain(units)
        ):
            had_errors = bool(errors)
            parsed, errors = self._whole.compile(units)
            if errors and not had_errors:
                units = self._whole.slicer.slice(roots, generous=True)
                parsed, errors = self._whole.compile(units)
        code = as_text(self._code(units))
        found = {each.names[0]: each for each in parsed.declarations if each.is_kernel}
        errors = errors or list(self._failures.undefined_functions(units))
        if errors:
            place = {"name": name, "line": line, "code": code}
            return self._failures.failure(units, errors).model_copy(update=place)
        if overridden := next(self._failures.overridden(units), None):
            reason = self._whole.placed(overridden)
            return Finding(name=name, line=line, code=code, status="compile_error", reason=reason)
        if not found.keys() >= {*entries}:
            reason = self._failures.why_disabled(roots[0])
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
        errors = self._whole.parsed.errors
        return [each for each in errors if any(u.start <= each.offset <= u.end for u in units)]

    def _code(self, units: Sequence[Unit]) -> str:
        return text_of(
            self._whole.outline, (u for u in units if u.start >= len(self._whole.baseline))
        )

    def _types(self) -> dict[str, str]:
        """The scalar or vector type that each name stands for, if it does."""
        types: dict[str, str] = {}
        for name in self._whole.request.types:
            probe = f"\n__kernel void tunesmith_probe(__global {name}* pointer) {{}}"
            parsed = self._whole.compiler.parse(
                self._whole.text + probe, self._whole.request.options
            )
            if all(each.offset < len(self._whole.text) for each in parsed.errors):
                value = signature_of(parsed.declarations[-1].cursor, {}).parameters[0].type
                types |= {name: value.spelling} if value.scalar else {}
        return types

    def _signature(self, kernel: Declaration, code: str) -> Signature:
        signature = signature_of(kernel.cursor, self._known_types)
        if "reqd_work_group_size" not in code:
            return signature

        def parse_after(probe: str) -> object:
            text = self._whole.baseline + as_bytes(f"{code}\n{probe}")
            return (
                self._whole.compiler.parse(text, self._whole.request.options)
                .declarations[-1]
                .cursor
            )

        size = required_local_size(kernel.cursor, parse_after)
        return signature.model_copy(update={"required_local_size": size})

    def _shape(self, units: Sequence[Unit]) -> str:
        fixed = fixed_names(units)
        texts = ((self._whole.text[unit.start : unit.end], unit) for unit in units)
        return digest([shape_of(text, unit, fixed) for text, unit in texts])

    def _definitions(self) -> Iterator[tuple[str, str]]:
        """After an error, the compiler may take an unknown type for the name being declared."""
        unknown = {*unknown_names(self._whole.outline, self._whole.parsed.errors)}
        for unit in self._whole.outline.code:
            if any(each.has_body or not each.is_function for each in unit.declarations):
                for name in unit.names - unit.kernels - unknown:
                    yield name, digest(unit.masked.split())

    def _macros(self, with_parameters: bool) -> Iterator[tuple[str, str]]:
        for name, history in self._whole.outline.macros.items():
            defines = [
                u.masked for u in history if u.verb == "define" and self._whole.line(u.start) > 0
            ]
            if defines and defines[0].lstrip().startswith(f"{name}(") == with_parameters:
                yield name, digest(" ".join(defines).split())
