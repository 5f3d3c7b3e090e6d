"""The library that `tunesmith run` puts under a program, and the digest that vouches for it."""

from pathlib import Path

from tunesmith.digests import file_digest

LIBRARY = Path("lib/libtunesmith_run.so")  # under results/
DIGEST = LIBRARY.with_suffix(".digest")


def fault_of_library(results: Path) -> str | None:
    """The dynamic linker trusts a library, and a damaged one would crash the program."""
    try:
        is_whole = (results / DIGEST).read_bytes().strip() == file_digest(
            results / LIBRARY
        ).encode()
    except OSError:
        return "is missing"
    return None if is_whole else "is damaged"
