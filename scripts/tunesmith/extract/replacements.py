"""Put each replacement into its original's program, and cut it out with what it needs."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from tunesmith.documents import suggestion
from tunesmith.errors import InputError
from tunesmith.expressions import Expression
from tunesmith.extract.parsing.given_macros import as_lines
from tunesmith.extract.parsing.outline import Outline
from tunesmith.extract.parsing.requests import Answerer
from tunesmith.extract.readings import DocumentSet, Reading, run
from tunesmith.extract.recordings import reading_of
from tunesmith.extract.records import KernelRecord
from tunesmith.extract.with_specs.macros import varying_macros
from tunesmith.record.recording import read_recording
from tunesmith.replacements.files import CompilerMessage, Submission
from tunesmith.replacements.offering import launch_names
from tunesmith.replacements.programs import body_start
from tunesmith.settings.sources import Source
from tunesmith.specs.device_limits import DEVICE_LIMITS
from tunesmith.specs.replacement import REPLACEMENT, Replacement
from tunesmith.specs.signature import Parameter
from tunesmith.specs.spec import Spec
from tunesmith.syntax.compiler import Parsed
from tunesmith.syntax.includes import Document, Headers
from tunesmith.syntax.lexing import mask
from tunesmith.syntax.variables import has_program_variables

MOST_REPLACEMENTS = 12  # of one kernel: its launch is one expression, whose length is limited
MOST_CONFIGURATIONS = 64  # of one replacement, since each is measured
_MOST_NUMBERS = 64
_NUMBER = re.compile(r"(?<![\w.])(?:0[xX][\da-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")


def originals_of(submission: Submission, records: Sequence[KernelRecord]) -> list[KernelRecord]:
    """The forms of the kernel that it is meant for, among those with a recording or a spec."""
    usable = [each for each in records if each.spec and each.status == "ok"]
    named = [each for each in usable if each.name in submission.kernels]
    if len(names := sorted({each.name for each in named})) > 1:
        remedy = "keep one, or name it as `kernel:` in a spec beside it"
        raise InputError(submission.path, f"defines {' and '.join(names)}; {remedy}")
    variant = submission.spec.variant
    if named and variant and variant not in (known := [each.variant for each in named]):
        remedy = suggestion(variant, [*filter(None, known)])
        raise InputError(submission.spec_path, f"variant: there is no `{variant}`; {remedy}")
    return [each for each in named if variant in (None, each.variant)]


def with_replacement(
    original: KernelRecord, replacement: Replacement, alone: bool = False
) -> KernelRecord:
    spec = spec_of(original)
    if (
        len(replacements := (*(() if alone else spec.replacements), replacement))
        > MOST_REPLACEMENTS
    ):
        cause = f"`{original.name}` has more than the limit of {MOST_REPLACEMENTS} replacements"
        raise InputError(replacement.name, f"{cause}; remove the slowest")
    spec = spec.model_copy(update={"replacements": replacements})
    text = spec.model_dump_json(by_alias=True, exclude_defaults=True)
    return original.model_copy(update={"spec": text})


def spec_of(record: KernelRecord) -> Spec:
    return Spec.model_validate_json(record.spec or "")


def replacements_for(
    originals: Sequence[KernelRecord], submission: Submission, answers: Answerer
) -> list[tuple[KernelRecord, Replacement]]:
    """For each form that it fits. If it fits none, InputError has the author's file and line."""
    fitting, errors = [], []
    for original in originals:
        try:
            fitting.append((original, _replacement_for(original, submission, answers)))
        except InputError as error:
            errors.append(error)
    if errors and not fitting:
        raise errors[0]
    return fitting


def _replacement_for(
    original: KernelRecord, submission: Submission, answers: Answerer
) -> Replacement:
    spec, own = spec_of(original), submission.spec
    arguments = original.signatures[spec.entry_points[0]].parameters
    for mistake in _mistakes_in_spec(submission, spec, arguments):
        raise InputError(submission.spec_path, mistake)
    reading = _reading(original, spec, submission)
    run([reading], answers)
    record = reading.records[spec.kernel]
    if record.status != "ok":
        if placed := re.match(rf"{re.escape(str(submission.path))}:(\d+): ", record.reason):
            raise CompilerMessage(submission.path, record.reason[placed.end() :], int(placed[1]))
        raise CompilerMessage(submission.path, record.reason)
    signature = record.signatures[spec.kernel]
    for mistake in _mistakes_in_code(record, submission, reading.spec or spec, arguments):
        raise InputError(submission.path, mistake, record.line if submission.text else None)
    group = own.local_size
    if not (group or own.parameters) and (required := signature.required_local_size):
        group = tuple(Expression(str(side)) for side in required)
    return Replacement(
        name=submission.name,
        code=record.code,
        numbers=tuple(dict.fromkeys(_numbers_in(submission.text)))[:_MOST_NUMBERS],
        parameters=own.parameters,
        constraints=own.constraints,
        global_size=own.global_size or (),
        local_size=group or (),
        local_counts={name: each.count for name, each in own.arguments.items()},
        finite=own.finite,
        tolerance=own.tolerance.model_dump(exclude_none=True),
        simulate=own.simulate,
    )


def original_program(original: KernelRecord, spec: Spec) -> tuple[Document, dict[str, str]]:
    """What a replacement may draw on, and the macros that it is built with."""
    if recorded := spec.recorded:
        folder = Path(recorded.folder)
        for kernel in read_recording(folder).kernels:
            if kernel.name == original.name and kernel.program.key in recorded.programs:
                reading = reading_of(folder, kernel, Source(path=folder))
                return reading.document, reading.defines
    return Document(f"{original.origin} as extracted", original.code), {}


def _reading(original: KernelRecord, spec: Spec, submission: Submission) -> Reading:
    """What the author defines again keeps its first meaning in the original, under another name."""
    program, defines = original_program(original, spec)
    documents = [program]
    if submission.text:
        units = Outline(submission.text, Parsed([], [])).code
        names = {spec.kernel}.union(*(unit.names for unit in units))
        names = names & {*re.findall(r"\w+", program.text)} | {spec.kernel}
        names -= {*re.findall(r"#\s*define\s+(\w+)", program.text + submission.text), *defines}
        aside = "".join(f"#define {name} tunesmith_original_{name}\n" for name in sorted(names))
        back = "".join(f"#undef {name}\n" for name in sorted(names))
        own = Document(str(submission.path), submission.text, path=submission.path.resolve())
        documents = [Document("the original", aside), program, Document("the original", back), own]
    folder = submission.path.parent
    document_set = DocumentSet([*documents], Headers(folder, Source(path=folder)), False, documents)
    unchanged = {name: (value,) for name, value in spec.baseline.items()}
    parameters = {**unchanged, **submission.spec.parameters}
    baseline = {name: values[0] for name, values in parameters.items()}
    fixed = {"parameters": parameters, "baseline": baseline, "arguments": {}}
    built_with = spec.model_copy(update={**fixed, "defines": {}, "device_defines": {}})
    last, wanted = len(documents) - 1, {spec.kernel: spec.entry_points}
    return Reading(document_set, last, defines, built_with, wanted=wanted, borrowed=(*range(last),))


def _mistakes_in_spec(
    submission: Submission, spec: Spec, arguments: Sequence[Parameter]
) -> Iterator[str]:
    own, dimensions = submission.spec, len(spec.global_size or ())
    if spec.launches:
        yield f"`{spec.kernel}` has several launches, and only a single one can be replaced"
    if not dimensions or spec.screen:
        yield f"the launch of `{spec.kernel}` is guessed; record it, or complete its spec"
    if REPLACEMENT in (*spec.parameters, *spec.size_names):
        yield f"`{spec.kernel}` has its own `{REPLACEMENT}`; rename that"
    if math.prod(map(len, own.parameters.values())) > MOST_CONFIGURATIONS:
        yield f"parameters: they give more than the limit of {MOST_CONFIGURATIONS} configurations"
    known = [*spec.size_names, *launch_names(spec)]
    for name in own.parameters.keys() & {*known}:
        yield f"parameters.{name}: is also a size; rename it"
    known = [*dict.fromkeys([*own.parameters, *known])]
    local = [each.name for each in arguments if each.kind == "local"]
    for name in own.arguments.keys() - {*local}:
        yield f"arguments.{name}: is no `__local` argument; {suggestion(name, local)}"
    for key, extents in (("global", own.global_size), ("local", own.local_size)):
        if len(extents or ()) > dimensions:
            yield f"{key}: give at most {dimensions} extents, as the original's launch has"
    for key, expressions, allowed in (
        ("global", own.global_size, known),
        ("local", own.local_size, known),
        ("constraints", own.constraints, [*known, *DEVICE_LIMITS]),
        *((f"arguments.{k}.count", [v.count], [*known, k]) for k, v in own.arguments.items()),
    ):
        for name in sorted({n for each in expressions or () for n in each.names} - {*allowed}):
            yield f"{key}: `{name}` is no parameter or size; {suggestion(name, allowed)}"


def _mistakes_in_code(
    record: KernelRecord, submission: Submission, spec: Spec, wanted: Sequence[Parameter]
) -> Iterator[str]:
    given = record.signatures[spec.kernel].parameters
    if len(given) != len(wanted):
        names = ", ".join(each.name for each in wanted)
        yield f"it takes {len(given)} arguments, and the original {len(wanted)}: {names}"
    for ours, theirs in zip(given, wanted, strict=True):
        if _declaration(ours) != _declaration(theirs):
            yield f"its argument `{_declaration(ours)}` is `{_declaration(theirs)}` in the original"
    if submission.spec.arguments and not body_start(record.code, spec.kernel):
        yield "write the kernel's head without a macro, so that it can be given local memory"
    if _remembers(record.code, spec):
        yield "it has a variable that outlives a launch; make that `__constant` or private"


def _declaration(parameter: Parameter) -> str:
    """Without `const` and `restrict`, which the host does not see."""
    kind, element = parameter.kind, parameter.type
    if kind == "image":
        return f"{'writable ' * parameter.writable}{element.spelling} {parameter.name}"
    is_pointer = kind in ("global", "constant", "local")
    return f"{f'__{kind} ' * is_pointer}{element.spelling}{'*' * is_pointer} {parameter.name}"


def _remembers(code: str, built_with: Spec) -> bool:
    """With a variable at program scope, a kernel could keep an answer, or count its launches."""
    options = tuple(" ".join(built_with.options_with(built_with.baseline)).split())
    macros = {name: {*values} for name, values in varying_macros(built_with).items()}
    lines = (as_lines(dict(zip(macros, each, strict=True))) for each in product(*macros.values()))
    return any(has_program_variables(each + code, options) for each in lines)


def _numbers_in(text: str) -> Iterator[float]:
    for found in _NUMBER.findall(mask(text)):
        with suppress(OverflowError):
            number = float(int(found, 16)) if found[:2].lower() == "0x" else float(found)
            yield from [number] * math.isfinite(number)
