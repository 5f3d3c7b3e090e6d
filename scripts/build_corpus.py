"""Merge the extracted kernels of one source into its corpus."""

import sys

from tunesmith.corpus.building import build_corpus
from tunesmith.steps import run_step

if __name__ == "__main__":
    # sqlite-utils imports these if it can, which takes longer than the rest of a small corpus.
    sys.modules.update(pandas=None, numpy=None)  # type: ignore[call-overload]
    run_step(build_corpus)
