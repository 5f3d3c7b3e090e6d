"""From each source to its kernels."""

from tunesmith.extract.sources.fingerprint import fingerprint

with log_to(None):
    FINGERPRINTS = {name: fingerprint(name, source) for name, source in SETTINGS.sources.items()}

CORES = cores_of(workflow)


rule extract_kernels:
    """Cut each kernel of a source out of its file, with just what it needs."""
    input:
        records=RECORDS,
    output:
        extracted="results/extracted/{source}.jsonl",
    log:
        "results/logs/extract_kernels/{source}.log",
    conda:
        ENVIRONMENT
    localrule: True
    threads: min(16, CORES - 1) if SETTINGS.imports and CORES > 4 else 16  # one is for the imports
    params:
        source=lambda wildcards: SETTINGS.sources[wildcards.source].model_dump_json(
            exclude={"labels", "tune"}, exclude_defaults=True
        ),
        contents=lambda wildcards: FINGERPRINTS[wildcards.source],
        **step("extract_kernels"),
    shell:
        "{params.command} --name {wildcards.source:q} --source {params.source:q}"
        " --target {output.extracted:q} --threads {threads} --log {log:q}"
