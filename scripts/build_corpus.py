"""Merge the extracted kernels of one source into its corpus."""

from tunesmith.corpus.building import build_corpus
from tunesmith.snakemake_glue.steps import run_step

if __name__ == "__main__":
    run_step(build_corpus)
