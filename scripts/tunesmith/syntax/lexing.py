"""The little that must be known of C's tokens in code that the compiler skips or never sees."""

import re
from bisect import bisect_right
from itertools import accumulate

WORD = re.compile(r"[\w\x80-\xff]+", re.ASCII)
DIRECTIVE = re.compile(r"^[ \t\f\v]*(?P<hash>#)[ \t]*(?P<verb>\w*)(?P<rest>.*)", re.MULTILINE)
DEFINE_LINE = re.compile(r"#\s*define\s+(\w+)(.*)")  # a macro's name, and all that follows
DEFINITION = re.compile(r"\s*(?P<name>\w+)(?:\((?P<parameters>[^)]*)\))?(?P<body>.*)")
ATTRIBUTE = r"__attribute(?:__)?\s*\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*\)"
_BETWEEN = rf"(?:\s*+(?:{ATTRIBUTE}|(?:[A-Z_][A-Z0-9_]*|inline|static)\b(?:\([^()]*\))?)){{0,6}}?"
KERNEL_HEAD = re.compile(
    rf"(?:\b(?:__)?kernel(?:_exec\([^()]*\)|\b){_BETWEEN}\s*+void\b|\bvoid\s++(?:__)?kernel\b)"
    rf"{_BETWEEN}\s*+(?P<name>(?!__attribute)\w+)\s*+\("
)
# What no host's code and no CUDA holds.
_OPENCL_MARK = re.compile(
    r"\b(?:__(?:kernel|global|constant|local)|sampler_t|image[123]d_t|get_(?:global|local)_id)\b"
    r"|\b(?:global|constant|local)(?: +const)? +(?:u?(?:char|short|int|long)|float|double)\d*\b"
    r"|pragma +OPENCL"
)
KERNEL_WORDS = frozenset({"kernel", "__kernel", "kernel_exec", "__kernel_exec"})
NOT_INCLUDED = "not included: "  # starts an #error that is ours, and not the author's
NOT_CUDA = "it is CUDA, and tunesmith tunes only OpenCL; port the kernel to OpenCL C first"
OPENS_CONDITION = ("if", "ifdef", "ifndef")
CONTINUES_CONDITION = ("elif", "else", "elifdef", "elifndef")

_HIDDEN = re.compile(
    r"""/\*(?s:.*?)(?:\*/|\Z) | //(?:[^\n\\]++|\\[ \t]*\n?)*+ | \\[ \t]*\n
      | "(?:[^"\\\n]++|\\(?s:.))*+"? | '(?:[^'\\\n]|\\.){1,8}+'
    """,
    re.VERBOSE,
)


def decode(data: bytes) -> str:
    return data.decode("utf-8", errors="replace")


def normalise(text: str) -> str:
    """Undo what editors and web pages do to code."""
    for found, meant in (("\r\n", "\n"), ("\r", "\n"), ("\ufeff", ""), ("\xa0", " ")):
        text = text.replace(found, meant)
    return text


def mask(text: str) -> str:
    """`text` with comments, line splices and the insides of literals blanked. Offsets hold."""
    return _HIDDEN.sub(_blanked, text)


def _blanked(found: re.Match[str]) -> str:
    first, length = found[0][0], len(found[0])
    return first + " " * (length - 2) + first if first in "\"'" and length > 1 else " " * length


def is_opencl(text: str) -> bool:
    return bool(_OPENCL_MARK.search(text) and _OPENCL_MARK.search(mask(text)))


def without_directives(masked: str) -> str:
    return DIRECTIVE.sub(lambda found: " " * len(found[0]), masked)


def is_spelt_by(name: str, words: set[str]) -> bool:
    """Whether `##` could make the name of these words."""
    ends = [0]
    for end in range(1, len(name) + 1):
        if any(name[start:end] in words for start in ends):
            ends.append(end)
    return ends[-1] == len(name)


class Lines:
    """Turns offsets into line numbers, from 1."""

    def __init__(self, text: str) -> None:
        self._end = len(text)
        self._starts = [0, *accumulate([len(line) + 1 for line in text.split("\n")[:-1]])]

    def at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def span_at(self, offset: int) -> tuple[int, int]:
        """Where its line starts, and where the next one does."""
        line = self.at(offset)
        return self._starts[line - 1], self._starts[line] if line < len(self._starts) else self._end
