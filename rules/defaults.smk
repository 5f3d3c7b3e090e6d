"""Merge every device's results, choose the defaults, and export them."""

from tunesmith.snakemake_glue.locations import JOURNALS
from tunesmith.storage.withheld import withheld_files

DEFAULTS_EXPORTS = [
    f"results/export/{name}" for name in ("acl", "clblast", "t4") if name in SETTINGS.exports
]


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
        aliases=as_json(SETTINGS.aliases),
        **step("pick_candidates"),
    shell:
        "{params.command} --tuning {input.tuning:q} --imported {input.imported:q}"
        " --target {output.candidates:q} --aliases {params.aliases:q} --log {log:q}"


rule pick_defaults:
    """Merge all results, and choose what measured and unmeasured devices get."""
    input:
        tuning=(EXCHANGE_DATABASES or TUNING_DATABASES) + SAVINGS_DATABASES,
        imported=IMPORTED,
        withheld=withheld_files(JOURNALS),
    output:
        defaults="results/defaults.db",
    log:
        "results/logs/pick_defaults.log",
    conda:
        ENVIRONMENT
    localrule: True
    threads: 4
    params:
        aliases=as_json(SETTINGS.aliases),
        **step("pick_defaults"),
    shell:
        "{params.command} --tuning {input.tuning:q} --imported {input.imported:q}"
        " --target {output.defaults:q} --aliases {params.aliases:q} --cores {threads}"
        " --withheld {input.withheld:q} --log {log:q}"


rule export_clblast:
    """Write CLBlast's database.json, and its headers for each kernel family."""
    input:
        defaults=rules.pick_defaults.output.defaults,
    output:
        folder=directory("results/export/clblast"),
        database="results/export/clblast/database.json",
    log:
        "results/logs/export_clblast.log",
    conda:
        ENVIRONMENT
    localrule: True
    params:
        **step("export_clblast"),
    shell:
        "{params.command} --defaults {input.defaults:q} --target {output.folder:q} --log {log:q}"


use rule export_clblast as export_acl with:
    output:
        folder=directory("results/export/acl"),
    log:
        "results/logs/export_acl.log",
    params:
        **step("export_acl"),


use rule export_clblast as export_t4 with:
    output:
        folder=directory("results/export/t4"),
    log:
        "results/logs/export_t4.log",
    params:
        **step("export_t4"),
