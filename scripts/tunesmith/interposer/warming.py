"""A process that builds one shard of a library's tuned kernels into the user's cache."""

import ctypes
import sys

if __name__ == "__main__":
    import tunesmith.opencl.platforms  # noqa: F401  # the library uses the loader that this brings

    library, shard, shards = sys.argv[1:]
    built = ctypes.CDLL(library).tunesmith_warm_cache(int(shard), int(shards))
    print(f"built {built} tuned kernels ahead")
