"""Measure each source's kernels on each device."""

from tunesmith.devices.fleet import Fleet

TUNED_SOURCES = [name for name, source in SETTINGS.sources.items() if source.tune]

with log_to(None):
    FLEET = Fleet(SETTINGS.devices if TUNED_SOURCES else {}, workflow.remote_exec)

DEVICES = list(FLEET.settings)
TUNING_DATABASES = expand("results/tuning/{device}/{source}.db", device=DEVICES, source=TUNED_SOURCES)
HAS_SECOND_ROUND = len(DEVICES) > 1 or bool(IMPORTED)
EXCHANGE_DATABASES = expand(
    "results/exchange/{device}/{source}.db",
    device=DEVICES if HAS_SECOND_ROUND else [],
    source=TUNED_SOURCES,
)


rule tune_kernels:
    """Search each kernel's configurations on one device. The journal keeps every trial."""
    input:
        corpus=rules.build_corpus.output.corpus,
        hints=ancient(IMPORTED),
        candidates=[],
    output:
        results="results/tuning/{device}/{source}.db",
    log:
        "results/logs/tune_kernels/{device}/{source}.log",
    wildcard_constraints:
        device=FLEET.sharded(False),
    conda:
        ENVIRONMENT
    threads: lambda wildcards: FLEET.threads(wildcards.device, workflow.cores)
    resources:
        **FLEET.resources(),
    params:
        command=command("tune_kernels"),
        hardware=lambda wildcards: hand_over(FLEET.assignments[wildcards.device]),
        driver=lambda wildcards: FLEET.assignments[wildcards.device].key,
        shard=lambda wildcards: FLEET.shard(wildcards),
        settings=as_json(SETTINGS.tune),
        only=SETTINGS.only,
        screeners=FLEET.screeners,
        code=code_digest("tune", "inference"),
    shell:
        "exec {params.command} --corpus {input.corpus:q} --target {output.results:q}"
        " --hardware {params.hardware:q} --shard {params.shard:q} --cores {threads}"
        " --settings {params.settings:q} --only {params.only:q} --imported {input.hints:q}"
        " --candidates {input.candidates:q} --log {log:q}"


use rule tune_kernels as tune_shard with:
    output:
        results="results/shards/{device}/{source}/{shard}.db",
    log:
        "results/logs/tune_shard/{device}/{source}/{shard}.log",
    wildcard_constraints:
        device=FLEET.sharded(True),


# The shards have measured everything, so this only exports the journal.
use rule tune_kernels as gather_shards with:
    input:
        corpus=rules.build_corpus.output.corpus,
        hints=[],
        candidates=[],
        shards=lambda wildcards: expand(
            rules.tune_shard.output.results,
            shard=range(FLEET.settings[wildcards.device].shards),
            **wildcards,
        ),
    wildcard_constraints:
        device=FLEET.sharded(True),
    threads: 1


use rule tune_kernels as measure_candidates with:
    input:
        corpus=rules.build_corpus.output.corpus,
        hints=[],
        candidates="results/exchange/candidates.json",
    output:
        results="results/exchange/{device}/{source}.db",
    log:
        "results/logs/measure_candidates/{device}/{source}.log",
    wildcard_constraints:
        device=LABEL_PATTERN,


localrules:
    gather_shards,
