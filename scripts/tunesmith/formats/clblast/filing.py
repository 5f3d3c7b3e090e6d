"""The family and precision that CLBlast would file a kernel under."""

import re

from tunesmith.formats.clblast.headers import PRECISIONS
from tunesmith.formats.stored_results import StoredKernel

_PRECISION_WORDS = {
    **{digits: digits for digits in PRECISIONS},
    **dict.fromkeys(["half", "fp16", "f16"], "16"),
    **dict.fromkeys(["float", "single", "fp32", "f32"], "32"),
    **dict.fromkeys(["double", "fp64", "f64"], "64"),
}


def family_and_precision(kernel: StoredKernel) -> tuple[str, str]:
    """Other kernels than CLBlast's own get a family named after them."""
    described = kernel.described
    if described.details.get("format") == "clblast":
        return str(described.details.get("family")), described.variant
    precision = _PRECISION_WORDS.get(described.variant.lower())
    name = described.name if precision else f"{described.name} {described.variant}"
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return "_".join(words), precision or _precision_of_buffers(kernel)


def _precision_of_buffers(kernel: StoredKernel) -> str:
    signatures = kernel.problem.signatures.values() if kernel.problem else ()
    scalars = (p.type.scalar for s in signatures for p in s.parameters if p.kind == "global")
    return next((_PRECISION_WORDS[each] for each in scalars if each in _PRECISION_WORDS), "32")
