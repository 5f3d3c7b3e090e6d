"""The library that `tunesmith run` puts under a program, and the checksum that vouches for it."""

# pathlib takes milliseconds to import.
# ruff: noqa: PTH118, PTH123

import os
import zlib

LIBRARY = "lib/libtunesmith_run.so"  # under results/
DIGEST = "lib/libtunesmith_run.digest"
WITHHELD = "lib/withheld.txt"  # the entries that `compare` has withheld since the library was built
WITHHELD_VARIABLE = "TUNESMITH_WITHHELD"


def library_checksum(library: str | os.PathLike[str]) -> str:
    with open(library, "rb") as file:
        content = file.read()
    return f"{len(content)} {zlib.crc32(content):08x}"


def fault_of_library(results: str | os.PathLike[str]) -> str | None:
    """The dynamic linker trusts a library, and a damaged one would crash the program."""
    try:
        with open(os.path.join(results, DIGEST), "rb") as file:
            stated = file.read().strip()
        is_whole = stated == library_checksum(os.path.join(results, LIBRARY)).encode()
    except OSError:
        return "is missing"
    return None if is_whole else "is damaged, or from an older tunesmith"
