"""Static features of a kernel's text. They count what is written, not what runs."""

import re
from collections import Counter

from tunesmith.syntax.lexing import WORD, mask, without_directives

_FAMILIES = {
    "loops": "for|while",
    "branches": "if|case",
    "barriers": "barrier|work_group_barrier",
    "atomics": r"atom(?:ic)?_\w+",
    "image_reads": r"read_image\w+",
    "image_writes": r"write_image\w+",
    "local_memory": "local|__local",
    "group_queries": "get_(?:local_id|local_size|group_id|num_groups)",
    "vectors": "(?:u?(?:char|short|int|long)|half|float|double)(?:2|3|4|8|16)",
    "doubles": r"double\d*",
}
_FAMILY = re.compile("|".join(f"(?P<{name}>{words})" for name, words in _FAMILIES.items()))
_DIMENSION = re.compile(r"get_(?:global|local|group)_id\s*\(\s*([012])")


def features_of(code: str) -> dict[str, int]:
    masked = mask(code)
    counts = dict.fromkeys(_FAMILIES, 0)
    for word, count in Counter(WORD.findall(masked)).items():
        if (found := _FAMILY.fullmatch(word)) and found.lastgroup:
            counts[found.lastgroup] += count
    return {
        "lines": code.count("\n"),
        "statements": without_directives(masked).count(";"),
        "subscripts": masked.count("["),
        "dimensions": 1 + max(map(int, _DIMENSION.findall(masked)), default=-1),
        **counts,
    }
