"""Give extracted kernels their replacements."""

from tunesmith.replacements.files import FOLDER, folder_digest

REPLACEMENTS = folder_digest(FOLDER)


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


KERNELS_OF_A_SOURCE = (
    rules.add_replacements if REPLACEMENTS else rules.extract_kernels
).output.extracted
