"""Where in CLBlast's tables a kernel's results belong."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tunesmith.documents import suggestion
from tunesmith.formats.clblast import families
from tunesmith.formats.clblast.header_writer import MAX_PARAMETERS
from tunesmith.formats.clblast.names import snake_case
from tunesmith.formats.stored_results import StoredKernel
from tunesmith.specs.rewriting import is_ours
from tunesmith.specs.spec import ClblastEntry

_PRECISION = "PRECISION"
_PRECISION_WORDS = {
    word: digits
    for digits, words in {
        "16": "half fp16 f16",
        "32": "single float fp32 f32",
        "64": "double fp64 f64",
        "3232": "complexsingle complexfloat complex64",
        "6464": "complexdouble complex128",
    }.items()
    for word in (digits, *words.split())
}


class UnreadError(ValueError):
    """CLBlast would never read the entry."""


@dataclass(frozen=True)
class Filing:
    family: str
    precision: str
    is_new: bool = False  # a family of its own, for a kernel that is not CLBlast's
    fixed: Mapping[str, int] = field(default_factory=dict)  # the family's, but not tuned

    def row(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Of a configuration that is not rewritten."""
        own = {k: v for k, v in parameters.items() if k != _PRECISION and not is_ours(k)}
        return {**self.fixed, **own}


@dataclass(frozen=True)
class Library:
    """The CLBlast that an export is for."""

    parameters: Mapping[str, Sequence[str]]  # by family
    is_imported: bool  # its headers are, so that it is known to have no other family

    def filing(self, kernel: StoredKernel) -> Filing:
        problem = kernel.problem
        stated = (problem and problem.spec.clblast) or ClblastEntry()
        names = {
            name for name in kernel.parameter_names if name != _PRECISION and not is_ours(name)
        }
        family = self._stated_family(stated.family) or self._derived_family(kernel, names)
        precision = _precision(kernel, stated.precision)
        if family is None or family not in self.parameters:
            return self._as_new_family(kernel, family, precision)
        wanted = self.parameters[family]
        fixed = families.LATER_PARAMETERS.get(family, {})
        if problem:
            if surplus := sorted(names - {*wanted}):
                raise UnreadError(
                    f"CLBlast's family {family} has no parameter {', '.join(surplus)}; it has "
                    f"{', '.join(wanted)}"
                )
            written = ((name, _macro(problem.code, name)) for name in wanted if name not in names)
            fixed = {name: int(text) for name, text in written if text.isdecimal()}
        known = names | fixed.keys()
        if not any(known >= {*part} for part in families.parts_of(family, wanted)):
            lacking = ", ".join(name for name in wanted if name not in known)
            raise UnreadError(f"CLBlast's family {family} also needs {lacking}")
        return Filing(family, precision or _precision_of_buffers(kernel), fixed=fixed)

    def _stated_family(self, name: str | None) -> str | None:
        """As its folder is named, or as `OverrideParameters` spells it."""
        if name and snake_case(name) not in self.parameters:
            remedy = suggestion(snake_case(name), [*self.parameters])
            raise UnreadError(f"CLBlast has no family `{name}`; {remedy}")
        return name and snake_case(name)

    def _derived_family(self, kernel: StoredKernel, names: set[str]) -> str | None:
        described = kernel.described
        if described.details.get("format") == "clblast":
            family = str(described.details.get("family"))
            is_shared = family == "xgemv"  # by three kernels, in 2016
            return (is_shared and families.family_of_kernel(described.name)) or family
        entries = kernel.problem.spec.entry_points if kernel.problem else [described.name]
        by_name = next(filter(None, map(families.family_of_kernel, entries)), None)
        by_parameters = [each for each, wanted in self.parameters.items() if names == {*wanted}]
        if snake_case(described.name) in by_parameters:
            return snake_case(described.name)
        # Others' kernels may have the same parameters, but hardly this macro as well.
        is_clblasts = kernel.problem and _macro(kernel.problem.code, _PRECISION)
        return by_name or (by_parameters[0] if is_clblasts and len(by_parameters) == 1 else None)

    def _as_new_family(
        self, kernel: StoredKernel, family: str | None, precision: str | None
    ) -> Filing:
        if self.is_imported:
            raise UnreadError(
                "it is in none of the families whose headers are imported; if it belongs to one, "
                "add `clblast: {family: NAME}` to its spec"
            )
        described = kernel.described
        is_named = described.variant and not _precision_word(described.variant)
        family = family or snake_case(f"{described.name} {described.variant if is_named else ''}")
        return Filing(family, precision or _precision_of_buffers(kernel), is_new=True)


def misfit(filing: Filing, row: Mapping[str, object]) -> str | None:
    """Why a header has no room for it."""
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,99}", filing.family):
        return f"`{filing.family}` cannot name a family in C++"
    if not 0 < len(row) <= MAX_PARAMETERS:
        return f"CLBlast takes 1 to {MAX_PARAMETERS} parameters"
    if not all(isinstance(value, int) and 0 <= value < 2**63 for value in row.values()):
        return "CLBlast takes only whole numbers from zero up"
    return None


def _precision(kernel: StoredKernel, stated: str | None) -> str | None:
    """CLBlast's kernels are told theirs by a macro. None if nothing says which it is."""
    problem, built = kernel.problem, ""
    if problem and _PRECISION in problem.spec.parameters:
        built = " or ".join(map(str, problem.spec.parameters[_PRECISION]))
    elif problem:
        built = _macro(problem.code, _PRECISION)
    elif kernel.described.details.get("format") == "clblast":
        built = kernel.described.variant
    for given in filter(None, (stated, built if built[:1].isdecimal() else "")):
        if not _precision_word(given):
            choices = ", ".join(families.PRECISIONS)
            raise UnreadError(
                f"CLBlast has no precision `{given}`; give each variant one of {choices}"
            )
    found = [*filter(None, map(_precision_word, (stated or "", built)))]
    if len({*found}) > 1:
        raise UnreadError(f"its spec states the precision {stated}, but it is built as {built}")
    return found[0] if found else _precision_word(kernel.described.variant)


def _precision_word(text: str) -> str | None:
    return _PRECISION_WORDS.get(re.sub(r"[\W_]", "", text.lower()))


def _precision_of_buffers(kernel: StoredKernel) -> str:
    signatures = kernel.problem.signatures.values() if kernel.problem else ()
    scalars = (p.type.scalar for s in signatures for p in s.parameters if p.kind == "global")
    return next((_PRECISION_WORDS[each] for each in scalars if each in _PRECISION_WORDS), "32")


def _macro(code: str, name: str) -> str:
    """Its first value: a user's define if there is one, else the kernel's own default."""
    found = re.search(rf"(?m)^\s*#\s*define\s+{re.escape(name)}[ \t]+(\w+)", code)
    return found[1] if found else ""
