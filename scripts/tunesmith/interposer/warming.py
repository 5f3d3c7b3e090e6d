"""A process that builds one shard of a library's tuned kernels into the user's cache."""

import ctypes
import os
import sys

if __name__ == "__main__":
    import tunesmith.opencl.platforms  # noqa: F401  # the library uses the loader that this brings

    library, *numbers = sys.argv[1:]
    place, shards, built = (ctypes.c_uint(int(each)) for each in numbers)
    if ctypes.CDLL(library).tunesmith_warm_cache(ctypes.byref(place), shards, ctypes.byref(built)):
        progress = (str(each.value) for each in (place, shards, built))
        os.execv(sys.executable, [*sys.orig_argv[: -len(numbers)], *progress])
    print(f"built {built.value} tuned kernels ahead")
