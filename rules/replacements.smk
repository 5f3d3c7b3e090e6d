"""Give extracted kernels their replacements."""

from tunesmith.authoring.judging_device import judging_device
from tunesmith.replacements.files import FOLDER, folder_digest

REPLACEMENTS = folder_digest(FOLDER)

with log_to(None):
    JUDGE = judging_device(SETTINGS.proposer, FLEET.assignments)


rule add_replacements:
    """Compile each file of replacements/ within its original's program."""
    input:
        extracted=rules.extract_kernels.output.extracted,
        others=expand(rules.extract_kernels.output.extracted, source=SETTINGS.sources),
    output:
        extracted="results/replaced/{source}.jsonl",
    log:
        "results/logs/add_replacements/{source}.log",
    conda:
        ENVIRONMENT
    localrule: True
    params:
        folder=str(FOLDER),
        contents=REPLACEMENTS,
        **step("add_replacements"),
    shell:
        "{params.command} --extracted {input.extracted:q} --others {input.others:q}"
        " --folder {params.folder:q} --target {output.extracted:q} --log {log:q}"


WITH_REPLACEMENTS = (rules.add_replacements if REPLACEMENTS else rules.extract_kernels).output.extracted


rule propose_replacements:
    """Ask the proposer for replacements, and judge each. The journal keeps every round."""
    input:
        extracted=WITH_REPLACEMENTS,
    output:
        extracted="results/proposed/{device}/{source}.jsonl",
    log:
        "results/logs/propose_replacements/{device}/{source}.log",
    wildcard_constraints:
        device=one_of(DEVICES),
    conda:
        ENVIRONMENT
    threads: FLEET.by_device(FLEET.threads)
    resources:
        **FLEET.resources(),
    params:
        folder="results/proposals",
        hardware=lambda wildcards: HARDWARE[wildcards.device],
        proposer=as_json(SETTINGS.proposer),
        settings=as_json(SETTINGS.tune),
        **step("propose_replacements"),
    shell:
        "{params.command} --extracted {input.extracted:q} --target {output.extracted:q}"
        " --folder {params.folder:q} --hardware {params.hardware:q} --proposer {params.proposer:q}"
        " --settings {params.settings:q} --cores {threads} --log {log:q}"


KERNELS_OF_A_SOURCE = f"results/proposed/{JUDGE}/{{source}}.jsonl" if JUDGE else WITH_REPLACEMENTS
