"""Show the rewritten kernels that won."""


rule write_rewrites:
    """Write each winning rewrite and its diff, with what it assumes and what it gained."""
    input:
        defaults=rules.pick_defaults.output.defaults,
    output:
        folder=directory("results/rewrites"),
    log:
        "results/logs/write_rewrites.log",
    conda:
        ENVIRONMENT
    localrule: True
    params:
        **step("write_rewrites"),
    shell:
        "{params.command} --defaults {input.defaults:q} --target {output.folder:q} --log {log:q}"
