"""What is asked of one text, and the answer. The answer depends on nothing but the request."""

from tunesmith.documents import Model
from tunesmith.extract.records import Finding


class Request(Model):
    text: str  # includes nothing
    first_line: int = 1  # the lines before it are borrowed from siblings
    defines: dict[str, str] = {}  # become part of the code
    parameters: dict[str, tuple[int, ...]] = {}  # stay undefined; the baseline's value is first
    options: tuple[str, ...] = ()
    wanted: dict[str, tuple[str, ...]] | None = None  # entry points by name; None: each kernel


class Answer(Model):
    findings: tuple[Finding, ...] = ()  # a reason may start with `@<line>: `
    provides: dict[str, str] = {}  # what a sibling may borrow, each with a digest of its text
    values: dict[str, str] = {}  # likewise, the macros without parameters of a file without kernels
    own_macros: tuple[str, ...] = ()  # of `provides`: in another program, they would be a guess
    is_garbled: bool = False  # its syntax is broken, so that the compiler may have missed kernels


def refusal(reason: str) -> Answer:
    return Answer(findings=(Finding(name="", status="refused", reason=reason),))
