"""The environment variables that put a library of ours between a program and OpenCL."""

import os
from collections.abc import Mapping
from pathlib import Path

from platformdirs import user_cache_path


def with_interposer(environment: Mapping[str, str], library: Path) -> dict[str, str]:
    """Both as a layer and preloaded, since no one knows which loaders the processes will use."""
    result = dict(environment)

    def prepend(name: str, value: object) -> None:
        result[name] = os.pathsep.join(filter(None, [str(value), result.get(name)]))

    library = library.absolute()
    if " " in str(library):  # LD_PRELOAD splits at spaces
        prepend("LD_LIBRARY_PATH", library.parent)
    prepend("LD_PRELOAD", library.name if " " in str(library) else library)
    layers = result.get("OPENCL_LAYERS")  # the last is the nearest to the program
    result["OPENCL_LAYERS"] = f"{layers}:{library}" if layers else str(library)
    # Or a program built with AddressSanitizer refuses to start after a preloaded library.
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0")
    # OpenCV's usual cache holds binaries whose sources we never saw. This one fills while we watch.
    opencv_cache = user_cache_path("tunesmith") / "opencv"
    if os.access(opencv_cache.parent, os.W_OK):
        opencv_cache.mkdir(exist_ok=True)
        result.setdefault("OPENCV_OPENCL_CACHE_DIR", str(opencv_cache))
    return result
