"""An extracted kernel, as the corpus hands it to later stages."""

from tunesmith.documents import Model
from tunesmith.specs.signature import Signature
from tunesmith.specs.spec import Spec


class Kernel(Model):
    id: str
    name: str
    variant: str = ""
    origin: str  # the first place where it was found, relative to its source
    code: str  # builds alone, given its parameters as macros
    signatures: dict[str, Signature]  # by entry point
    symbols: tuple[str, ...] = ()  # every name that the code declares at file scope
    spec: Spec | None = None  # with its variant folded in
