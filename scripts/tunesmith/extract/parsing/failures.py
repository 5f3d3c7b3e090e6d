"""Say why a kernel cannot be extracted, in terms of what its user can change."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from tunesmith.extract.parsing.diagnosis import host_placeholder, is_garbled, missing_names
from tunesmith.extract.parsing.outline import Unit
from tunesmith.extract.parsing.parsed_text import ParsedText
from tunesmith.extract.parsing.slicing import text_of
from tunesmith.extract.records import Finding
from tunesmith.syntax.compiler import Error, standard_of
from tunesmith.syntax.lexing import NOT_CUDA, WORD

_MACRO_USE = re.compile(r"([A-Z][A-Z0-9_]+)\s*\(")
_SEEMS_KERNEL = re.compile(r"\b(?:__)?kernel\b|\bget_global_id\b|\bKERNEL\b")
_SEEMS_CXX = re.compile(r"\b(?:template\s*<|namespace\s+\w|class\s+\w|constexpr|auto\s+\w+\s*=)|::")
_SEEMS_VERSION_2 = re.compile(r"atomic_|work_group_|memory_|_linear_id|pipe|address space|2\.0")


class FailureExplainer:
    def __init__(self, whole: ParsedText) -> None:
        self._whole = whole

    def hidden_kernels(self) -> Iterator[Finding]:
        """A file that seems to have kernels, but whose errors keep them from the compiler."""
        errors = self._whole.fatal_errors or self._whole.parsed.errors
        uses = (_MACRO_USE.match(unit.masked) for unit in self._whole.outline.code)
        macros = [
            found[1] for found in uses if found and found[1] not in self._whole.outline.macros
        ]
        if errors and (macros or self.is_cuda or _SEEMS_KERNEL.search(self._whole.outline.bare)):
            failure = self.failure((), errors)
            yield failure.model_copy(update={"missing": (*failure.missing, *sorted({*macros}))})

    def failure(self, units: Sequence[Unit], errors: Sequence[Error]) -> Finding:
        if cause := host_placeholder(self._whole.outline, errors) or self._known_cause(
            units, errors[0]
        ):
            return Finding(name="", status="compile_error", reason=self._whole.placed(cause))
        code = "\n".join(unit.masked for unit in units or self._whole.outline.code)
        missing = missing_names(
            self._whole.outline, code, errors, lambda t: self._whole.compile(units, t)[1]
        )
        telling = (each for each in errors if any(f"'{name}'" in each.message for name in missing))
        reason = self._whole.placed(next(telling, errors[0]))
        return Finding(name="", status="compile_error", reason=reason, missing=missing)

    def overridden(self, units: Sequence[Unit]) -> Iterator[Error]:
        """A user's define that the text replaces before the kernel uses it."""
        for own in self._whole.contradictions:
            given = self._whole.outline.macros[own.name][0]
            is_kept = any(unit.start <= own.start < unit.end for unit in units)
            if is_kept and not self._whole.slicer.is_used(given, units):
                cause = "has no effect, since this line gives the macro another value"
                yield Error(own.start, f"the define `{own.name}` {cause}; remove one of the two")

    def why_disabled(self, unit: Unit) -> str:
        around = [branch for branch in unit.branches if branch[0] not in unit.groups]
        if not unit.branches:
            return "the compiler does not see it as a kernel"
        group, index = (around or unit.branches)[-1]
        first = self._whole.outline.groups[group][0]
        side = "the #else side of " if index else ""
        cause = f"it is under {side}#{first.verb} {first.masked.strip()}"
        return self._whole.placed(Error(first.start, cause))

    def undefined_functions(self, units: Sequence[Unit]) -> Iterator[Error]:
        """A prototype satisfies the compiler, but not the linker."""
        declared = {name for unit in units for name in unit.names if not name.startswith("__")}
        if not (names := self._bodiless.keys() & declared):
            return
        # One that is called only under an #if that is off needs no body, nor its prototype.
        rest = [unit for unit in units if unit.verb or not unit.names or unit.names - names]
        complaints = " ".join(error.message for error in self._whole.compile(rest)[1])
        for name in sorted(names):
            if f"'{name}'" in complaints or any(name in unit.names for unit in rest):
                yield Error(
                    self._bodiless[name], f"no body for the declaration of function '{name}'"
                )

    @cached_property
    def _bodiless(self) -> dict[str, int]:
        functions = [
            each for each in self._whole.parsed.declarations if each.is_function and each.names
        ]
        defined = {each.names[0] for each in functions if each.has_body}
        return {
            each.names[0]: each.start
            for each in functions
            if each.names[0] not in defined
            and "asm" not in self._whole.text[each.start : each.end + 12]
        }

    def _known_cause(self, units: Sequence[Unit], error: Error) -> Error | None:
        if self._whole.fatal_errors:
            return None
        cause = self._clash(units, error) or self._other_language(units, error)
        return Error(error.offset, cause) if cause else None

    def _clash(self, units: Sequence[Unit], error: Error) -> str | None:
        """A given macro without which the line compiles has replaced a name in the code."""
        whole = self._whole
        start, end = whole.lines.span_at(error.offset)
        given = {name for unit in units if whole.line(unit.start) <= 0 for name in unit.names}
        before = "\n".join(
            whole.text[u.start : min(u.end, start)] for u in units if u.start < start
        )
        after = "\n".join(whole.text[max(u.start, start) : u.end] for u in units if u.end > start)
        for name in sorted(given & {*WORD.findall(whole.outline.masked, start, end)}):
            head = f"{before}\n#undef {name}\n"
            errors = whole.compiler.parse(head + after, whole.request.options).errors
            if not any(0 <= each.offset - len(head) < end - start for each in errors):
                kind = "parameter" if name in self._whole.request.parameters else "define"
                return (
                    f"the {kind} `{name}` reaches the code as a macro, and so replaces the name "
                    f"`{name}` on this line; rename one of them"
                )
        return None

    def _other_language(self, units: Sequence[Unit], error: Error) -> str | None:
        if self.is_cuda:
            return NOT_CUDA
        if not units or standard_of(self._whole.request.options) != standard_of(()):
            return None
        if self._is_cxx_text:
            return "it is C++ for OpenCL; give it a spec with `options: [-cl-std=CLC++]`"
        if not _SEEMS_VERSION_2.search(error.message):
            return None
        if self._whole.compiler.parse(
            text_of(self._whole.outline, units), ["-cl-std=CL2.0"]
        ).errors:
            return None
        remedy = "give it a spec with `options: [-cl-std=CL2.0]`"
        return f"{error.message}; it is OpenCL C 2.0; {remedy}"

    @cached_property
    def is_cuda(self) -> bool:
        return (
            "__global__" in self._whole.outline.bare
            and "__global__" not in self._whole.outline.macros
        )

    @cached_property
    def _is_cxx_text(self) -> bool:
        if not _SEEMS_CXX.search(self._whole.outline.bare):
            return False
        return not is_garbled(
            self._whole.compiler.parse(self._whole.text, ["-cl-std=CLC++"]).errors
        )
