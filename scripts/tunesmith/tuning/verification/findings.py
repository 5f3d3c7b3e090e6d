"""Read Oclgrind's reports.

A finding is a kind of fault and the lines of code that commit it. It holds no address or index,
which would differ between configurations, and could come from a user's data.
"""

import re
from collections.abc import Collection, Iterable

from tunesmith.outcomes import Status

STRAY_READ = "a read outside a buffer"
STRAY_WRITE = "a write outside a buffer"
STRAY_ACCESS = "an access beyond the end of a buffer"  # all that an unmapped page can tell
UNSIMULATED = "a text that cannot be simulated, unlike the original"
BAD_INDEX = "an index beyond the end of an array"

_KINDS = {
    r"Invalid read of size \d+ at (?:global|constant)": STRAY_READ,
    r"Invalid write of size \d+ at (?:global|constant)": STRAY_WRITE,
    r"Invalid \w+ of size \d+ at local": "an overrun of local memory",
    r"Invalid \w+ of size \d+ at private": "an overrun of private memory",
    r"Index \(-?\d+\) exceeds": BAD_INDEX,
    r"\w+-write data race at local": "a data race in local memory",
    r"\w+-write data race at global": "a data race in global memory",
    r"Work-group divergence detected": "a barrier that only some work-items reach",
}
_HEADLINE = re.compile(r"^(?=\S)", re.MULTILINE)  # the other lines of a report are indented
_CODE = re.compile(r"At line \d+ .*:\n(.*)")
_AT = " at "
_MOST_CHARACTERS = 120


def findings_in(log: str) -> set[str]:
    findings = set()
    for report in _HEADLINE.split(log):
        kind = next((kind for start, kind in _KINDS.items() if re.match(start, report)), None)
        lines = {" ".join(line.split())[:_MOST_CHARACTERS] for line in _CODE.findall(report)}
        code = " and ".join(f"`{line}`" for line in sorted(lines))
        if kind:
            findings.add(kind + (code and _AT + code))
    return findings


def kind_of(finding: str) -> str:
    return finding.partition(_AT)[0]


def new_findings(found: Iterable[str], known: Collection[str], same_text: bool) -> list[str]:
    """The lines of a rewritten kernel are not the baseline's, so then only the kind counts."""
    kinds = {kind_of(each) for each in known}
    return [f for f in found if not (f in known if same_text else kind_of(f) in kinds)]


def is_stray(finding: str) -> bool:
    """Such a fault may be a matter of the size. Any other is taken to lie in wait at all sizes."""
    return kind_of(finding) in (STRAY_READ, STRAY_WRITE, STRAY_ACCESS)


def status_of(finding: str) -> Status:
    return "wrong" if re.match("a (data race|barrier|text)", finding) else "out_of_bounds"
