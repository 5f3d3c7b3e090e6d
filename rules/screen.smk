"""Screen a source without tuning it.

No other rule waits for this one. Only a corpus shows whether a source has guesses to screen, so
each tuning job screens what it lacks, and a source with complete specs starts no job for it.
"""

from tunesmith.snakemake_glue.locations import JOURNALS


rule screen_kernels:
    """Run each guessed launch on a CPU device, and list the verdicts."""
    input:
        corpus=rules.build_corpus.output.corpus,
    output:
        verdicts="results/screening/{source}.db",
    log:
        "results/logs/screen_kernels/{source}.log",
    conda:
        ENVIRONMENT
    threads: 16
    params:
        settings=as_json(SETTINGS.tune),
        journals=JOURNALS,
        **step("screen_kernels"),
    shell:
        "{params.command} --corpus {input.corpus:q} --target {output.verdicts:q}"
        " --settings {params.settings:q} --journals {params.journals:q} --cores {threads}"
        " --log {log:q}"
