"""A request's text as the compiler read it, with the given macros defined before it."""

from collections.abc import Sequence
from dataclasses import replace

from tunesmith.extract.parsing.diagnosis import failed_directives, has_error_directive, is_garbled
from tunesmith.extract.parsing.given_macros import as_lines, overriding_the_device, yielding_to
from tunesmith.extract.parsing.outline import Outline, Unit
from tunesmith.extract.parsing.requests import Request
from tunesmith.extract.parsing.slicing import Slicer
from tunesmith.syntax.compiler import Compiler, Error, Parsed, is_cxx
from tunesmith.syntax.lexing import Lines


class ParsedText:
    def __init__(self, request: Request, compiler: Compiler) -> None:
        self.request, self.compiler = request, compiler
        self.baseline = as_lines({name: values[0] for name, values in request.parameters.items()})
        given = {k: v for k, v in request.defines.items() if k not in request.parameters}
        prelude = as_bytes(self.baseline + as_lines(given))
        self._prelude_lines = prelude.count("\n")
        overriding = {k: as_bytes(v) for k, v in given.items() if k in request.overriding}
        text, staying = yielding_to(as_bytes(request.text), request.parameters, overriding)
        self.text = prelude + text
        own_start = len(text) - len(text.split("\n", request.first_line - 1)[-1])
        staying += overriding_the_device(text, request.by_device, own_start)
        self.contradictions = [replace(own, start=own.start + len(prelude)) for own in staying]
        self.parsed = compiler.parse(self.text, request.options)
        self.outline = Outline(self.text, self.parsed)
        self.slicer = Slicer(self.outline, request.parameters, is_cxx(request.options))
        self.lines = Lines(self.text)
        # Reading it as messy text would skip an #error, which says that something is missing.
        is_stopped = has_error_directive(self.outline, self.parsed.errors)
        self.is_garbled = is_garbled(self.parsed.errors) and not is_stopped
        self.fatal_errors = failed_directives(self.outline, self.parsed.errors)

    def line(self, offset: int) -> int:
        """In the request's text. The given macros stand on lines up to 0."""
        return self.lines.at(offset) - self._prelude_lines

    def placed(self, error: Error) -> str:
        return f"@{self.line(error.offset)}: {error.message}"

    def compile(self, units: Sequence[Unit], text: str = "") -> tuple[Parsed, list[Error]]:
        """The slice alone, and its errors at their offsets in the whole text."""
        shifts = [(0, 0)]
        for unit in units:
            shifts.append((len(text), unit.start - len(text)))
            text += self.text[unit.start : unit.end] + "\n"
        parsed = self.compiler.parse(text, self.request.options)
        errors = []
        for error in parsed.errors:
            shift = next(shift for start, shift in reversed(shifts) if start <= error.offset)
            errors.append(Error(error.offset + shift, error.message))
        return parsed, errors


def as_bytes(text: str) -> str:
    """One character for each byte, so that the compiler's offsets index it."""
    return text.encode().decode("latin-1")


def as_text(text: str) -> str:
    return text.encode("latin-1").decode(errors="replace")
