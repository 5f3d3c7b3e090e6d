"""From extracted kernels to a database for each source."""

CORPUS_EXPORTS = expand(
    "results/export/clgen/{source}.db",
    source=SETTINGS.sources if "clgen" in SETTINGS.exports else [],
)


rule build_corpus:
    """Merge duplicate kernels, and keep every origin and every reason for a rejection."""
    input:
        extracted=KERNELS_OF_A_SOURCE,
    output:
        corpus="results/corpus/{source}.db",
    log:
        "results/logs/build_corpus/{source}.log",
    conda:
        ENVIRONMENT
    localrule: True
    params:
        labels=lambda wildcards: as_json(SETTINGS.sources[wildcards.source].labels),
        **step("build_corpus"),
    shell:
        "{params.command} --extracted {input.extracted:q} --target {output.corpus:q}"
        " --labels {params.labels:q} --log {log:q}"


rule export_clgen:
    """Write a corpus as a database that CLgen can train on."""
    input:
        corpus=rules.build_corpus.output.corpus,
    output:
        database="results/export/clgen/{source}.db",
    log:
        "results/logs/export_clgen/{source}.log",
    conda:
        ENVIRONMENT
    localrule: True
    params:
        **step("export_clgen"),
    shell:
        "{params.command} --corpus {input.corpus:q} --target {output.database:q} --log {log:q}"
