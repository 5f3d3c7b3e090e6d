"""What is asked of one text, and the answer. The answer depends on nothing but the request."""

from collections.abc import Sequence
from typing import Protocol

from tunesmith.documents import Model
from tunesmith.extract.records import Finding


class Wish(Model):
    """Asks for the part of a text that some kernels may need, under any of these macros' values."""

    entry_points: tuple[str, ...]
    values: dict[str, tuple[str, ...]]


class Request(Model):
    text: str  # includes nothing
    first_line: int = 1  # the lines before it are borrowed from siblings
    defines: dict[str, str] = {}  # become part of the code
    overriding: tuple[str, ...] = ()  # of `defines`: the user's, which win over the text's own
    by_device: tuple[str, ...] = ()  # the macros that its first lines define for some devices
    parameters: dict[str, tuple[str, ...]] = {}  # stay undefined; the baseline's value is first
    options: tuple[str, ...] = ()
    wanted: dict[str, tuple[str, ...]] | None = None  # entry points by name; None: each kernel
    types: tuple[str, ...] = ()  # typedefs or macros to resolve
    wishes: tuple[Wish, ...] = ()  # with any, the answer holds nothing but their excerpts


class Answer(Model):
    findings: tuple[Finding, ...] = ()  # a reason may start with `@<line>: `
    provides: dict[str, str] = {}  # what a sibling may borrow, each with a digest of its text
    values: dict[str, str] = {}  # likewise, the macros without parameters of a file without kernels
    own_macros: tuple[str, ...] = ()  # of `provides`: in another program, they would be a guess
    is_garbled: bool = False  # its syntax is broken, so that the compiler may have missed kernels
    excerpts: tuple[tuple[tuple[int, str], ...], ...] = ()  # pieces, each with its first line


class Answerer(Protocol):
    def to(self, requests: Sequence[Request]) -> list[Answer]: ...


def refusal(reason: str) -> Answer:
    return Answer(findings=(Finding(name="", status="refused", reason=reason),))
