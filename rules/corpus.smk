"""From extracted kernels to a database for each source."""

CORPUS_EXPORTS = []


rule build_corpus:
    """Merge duplicate kernels, and keep every origin and every reason for a rejection."""
    input:
        extracted=rules.extract_kernels.output.extracted,
    output:
        corpus="results/corpus/{source}.db",
    log:
        "results/logs/build_corpus/{source}.log",
    conda:
        ENVIRONMENT
    localrule: True
    params:
        command=command("build_corpus"),
        labels=lambda wildcards: as_json(SETTINGS.sources[wildcards.source].labels),
        code=code_digest("corpus"),
    shell:
        "{params.command} --extracted {input.extracted:q} --target {output.corpus:q}"
        " --labels {params.labels:q} --log {log:q}"
