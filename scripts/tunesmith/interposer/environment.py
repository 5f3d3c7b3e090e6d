"""The environment variables that put a library of ours between a program and OpenCL.

`tunesmith run` needs this at every start, so it imports almost nothing.
"""

# pathlib takes milliseconds to import.
# ruff: noqa: PTH100, PTH103, PTH109, PTH111, PTH118, PTH211

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_SEPARATORS = frozenset(" :$")  # LD_PRELOAD splits at the first two, and expands $LIB and $ORIGIN
_SHARED_CACHES = "/var/tmp"


def with_interposer(
    environment: "Mapping[str, str]", library: str | os.PathLike[str]
) -> dict[str, str]:
    """Both as a layer and preloaded, since no one knows which loaders the processes will use."""
    path = os.path.join(os.getcwd(), library)
    if _SEPARATORS & set(path):
        path = _plain_link(path)

    def joined(*parts: str | None) -> str:
        return ":".join(filter(None, parts))

    return {
        **environment,
        "LD_PRELOAD": joined(path, environment.get("LD_PRELOAD")),
        # The last layer is the nearest to the program.
        "OPENCL_LAYERS": joined(environment.get("OPENCL_LAYERS"), path),
        # Or a program built with AddressSanitizer refuses to start after a preloaded library.
        "ASAN_OPTIONS": joined("verify_asan_link_order=0", environment.get("ASAN_OPTIONS")),
    }


def _plain_link(library: str) -> str:
    """A name for the library that those variables can hold."""
    from contextlib import suppress
    from hashlib import sha256

    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = os.path.abspath(f"{cache}/tunesmith/links")
    if _SEPARATORS & set(folder):
        folder = f"{_SHARED_CACHES}/tunesmith-{os.getuid()}"
    os.makedirs(folder, mode=0o700, exist_ok=True)
    status = os.lstat(folder)
    if status.st_uid != os.getuid() or status.st_mode & 0o022:  # code is loaded from it
        raise PermissionError(f"others can write to {folder}; set XDG_CACHE_HOME to a plain path")
    link = f"{folder}/{sha256(os.fsencode(library)).hexdigest()[:20]}.so"
    with suppress(FileExistsError):
        os.symlink(library, link)
    return link
