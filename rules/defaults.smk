"""Merge every device's results, choose the defaults, and export them."""

DEFAULTS_EXPORTS = []


rule pick_candidates:
    """Choose the leading configurations that every device measures in round two."""
    input:
        tuning=TUNING_DATABASES,
        imported=IMPORTED,
    output:
        candidates="results/exchange/candidates.json",
    log:
        "results/logs/pick_candidates.log",
    conda:
        ENVIRONMENT
    localrule: True
    params:
        command=command("pick_candidates"),
        aliases=as_json(SETTINGS.aliases),
        code=code_digest("defaults"),
    shell:
        "{params.command} --tuning {input.tuning:q} --imported {input.imported:q}"
        " --target {output.candidates:q} --aliases {params.aliases:q} --log {log:q}"


rule pick_defaults:
    """Merge all results, and choose what measured and unmeasured devices get."""
    input:
        tuning=EXCHANGE_DATABASES or TUNING_DATABASES,
        imported=IMPORTED,
    output:
        defaults="results/defaults.db",
    log:
        "results/logs/pick_defaults.log",
    conda:
        ENVIRONMENT
    localrule: True
    params:
        command=command("pick_defaults"),
        aliases=as_json(SETTINGS.aliases),
        code=code_digest("defaults"),
    shell:
        "{params.command} --tuning {input.tuning:q} --imported {input.imported:q}"
        " --target {output.defaults:q} --aliases {params.aliases:q} --log {log:q}"
