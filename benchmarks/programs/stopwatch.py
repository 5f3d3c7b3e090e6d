"""What the applications share: they print a digest of their results, and the seconds of their work.

Work is all that follows the imports and the driver's start. SMALL=1 makes it fit a CPU device.
"""

import hashlib
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

SMALL = bool(os.environ.get("SMALL"))


@contextmanager
def timed_work(
    comparable: Callable[..., Sequence[ArrayLike]] = lambda *results: results,
) -> Iterator[list[ArrayLike]]:
    """Gives a list for the results. `comparable` makes of them what each run must repeat."""
    results: list[ArrayLike] = []
    start = time.perf_counter()
    yield results
    seconds = time.perf_counter() - start
    arrays = map(np.ascontiguousarray, comparable(*results))
    digest = hashlib.sha256(b"".join(each.tobytes() for each in arrays))
    print(f"output {digest.hexdigest()[:16]}\nwork {seconds:.4f}")
