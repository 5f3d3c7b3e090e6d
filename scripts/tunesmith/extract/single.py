"""Extract one kernel from a text, in this process."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from tunesmith.digests import digest
from tunesmith.errors import InputError
from tunesmith.extract.parsing.requests import Answer, Request
from tunesmith.extract.readings import DocumentSet, Reading
from tunesmith.extract.with_specs.binding import check_arguments, fitted, unbound
from tunesmith.extract.with_specs.files import SpecFile
from tunesmith.extract.with_specs.variants import run_specified
from tunesmith.settings.sources import Source
from tunesmith.specs.kernel import Kernel
from tunesmith.specs.spec import Spec
from tunesmith.syntax.includes import Document, Headers
from tunesmith.syntax.lexing import KERNEL_HEAD, mask, normalise


class _InProcess:
    def to(self, requests: Sequence[Request]) -> list[Answer]:
        from tunesmith.extract.parsing.analysis import analyse  # loads libclang
        from tunesmith.syntax.compiler import Compiler, crash_recovery

        if not requests:
            return []
        with TemporaryDirectory(prefix="tunesmith-") as scratch, crash_recovery():
            compiler = Compiler(Path(scratch), is_timed=False)
            return [analyse(request, compiler) for request in requests]


def extract_kernel(code: str, spec: Spec, include: Sequence[Path] = ()) -> Kernel:
    """As the workflow would extract it. `spec` has a whole baseline, and its variant folded in."""
    file = SpecFile(Path("spec"), spec)
    if spec.program:
        raise InputError(file.path, "program: join the files yourself, and pass their text")
    document = Document("code", normalise(code))
    headers = Headers(None, Source(path=Path(), include=tuple(include)))
    document_set = DocumentSet([document], headers, may_borrow=False, documents=[document])
    reading = Reading(document_set, 0, {}, spec, wanted={spec.kernel: spec.entry_points})
    run_specified([reading], _InProcess())
    record = reading.records[spec.kernel]
    if record.status == "disabled" and not record.code:
        raise unbound(file, (each["name"] for each in KERNEL_HEAD.finditer(mask(code))), [])
    if record.status != "ok":
        remedy = "; give it under `defines` or `parameters`" if record.missing else ""
        raise InputError(spec.kernel, record.reason + remedy)
    check_arguments(file, [record.signatures])
    spec = fitted(file, reading.spec or spec, record)
    found = record.model_dump(include={"name", "origin", "code", "symbols"})
    return Kernel(
        id=digest([spec.kernel, record.code]), signatures=record.signatures, spec=spec, **found
    )
