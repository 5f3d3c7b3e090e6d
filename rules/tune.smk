"""Measure each source's kernels on each device."""

from uuid import uuid4

TUNED_SOURCES = [name for name, source in SETTINGS.sources.items() if source.tune]
TUNING_DATABASES = expand("results/tuning/{device}/{source}.db", device=DEVICES, source=TUNED_SOURCES)
# A cluster's drivers cannot be seen from here, so in every run the second round's jobs look.
DRIVER_CHECKS = dict.fromkeys(FLEET.unseen_drivers(), uuid4().hex)
HAS_SECOND_ROUND = len(DEVICES) > 1 or IMPORTED or DRIVER_CHECKS
EXCHANGE_DATABASES = expand(
    "results/exchange/{device}/{source}.db",
    device=DEVICES if HAS_SECOND_ROUND else [],
    source=TUNED_SOURCES,
)
MEASURING = dict(
    hardware=lambda wildcards: HARDWARE[wildcards.device],
    driver=FLEET.by_device(lambda label: FLEET.assignments[label].stamp),
    compilers=lambda wildcards, threads: FLEET.compilers(wildcards.device, threads),
    settings=as_json(SETTINGS.tune),
    only=SETTINGS.only,
    screeners=FLEET.screeners(),
)


rule tune_kernels:
    """Search each kernel's configurations on one device. The journal keeps every trial."""
    input:
        corpus=rules.build_corpus.output.corpus,
        hints=ancient(IMPORTED),
    output:
        results="results/tuning/{device}/{source}.db",
    log:
        "results/logs/tune_kernels/{device}/{source}.log",
    wildcard_constraints:
        device=FLEET.sharded(False),
    conda:
        ENVIRONMENT
    threads: FLEET.by_device(FLEET.threads)
    resources:
        **FLEET.resources(),
    params:
        shard="[0, 1]",
        **MEASURING,
        **step("tune_kernels"),
    shell:
        "{params.command} --corpus {input.corpus:q} --target {output.results:q}"
        " --hardware {params.hardware:q} --shard {params.shard:q} --cores {params.compilers}"
        " --settings {params.settings:q} --only {params.only:q} --imported {input.hints:q}"
        " --log {log:q}"


use rule tune_kernels as tune_shard with:
    output:
        results="results/shards/{device}/{source}/{shard}.db",
    log:
        "results/logs/tune_shard/{device}/{source}/{shard}.log",
    wildcard_constraints:
        device=FLEET.sharded(True),
    params:
        shard=lambda wildcards: f"[{wildcards.shard}, {FLEET.settings[wildcards.device].shards}]",
        **step("tune_shard", script="tune_kernels"),


rule gather_shards:
    """Join the results of the identical devices that shared a source."""
    input:
        shards=lambda wildcards: expand(
            rules.tune_shard.output.results,
            shard=range(FLEET.settings[wildcards.device].shards),
            **wildcards,
        ),
    output:
        results="results/tuning/{device}/{source}.db",
    log:
        "results/logs/gather_shards/{device}/{source}.log",
    wildcard_constraints:
        device=FLEET.sharded(True),
    conda:
        ENVIRONMENT
    localrule: True
    params:
        **step("gather_shards"),
    shell:
        "{params.command} --shards {input.shards:q} --target {output.results:q} --log {log:q}"


rule measure_candidates:
    """Measure the other devices' leaders, for every source."""
    input:
        corpora=expand(rules.build_corpus.output.corpus, source=TUNED_SOURCES),
        candidates="results/exchange/candidates.json",
    output:
        results=expand("results/exchange/{{device}}/{source}.db", source=TUNED_SOURCES),
    log:
        "results/logs/measure_candidates/{device}.log",
    wildcard_constraints:
        device=one_of(DEVICES),
    conda:
        ENVIRONMENT
    threads: FLEET.by_device(FLEET.threads)
    resources:
        **FLEET.resources(),
    params:
        driver_check=FLEET.by_device(DRIVER_CHECKS.get),
        **MEASURING,
        **step("measure_candidates"),
    shell:
        "{params.command} --corpora {input.corpora:q} --targets {output.results:q}"
        " --hardware {params.hardware:q} --cores {params.compilers} --settings {params.settings:q}"
        " --only {params.only:q} --candidates {input.candidates:q} --log {log:q}"
