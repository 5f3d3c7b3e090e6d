"""One page about the whole run."""

from tunesmith.comparing.findings import comparison_files

COMPARISONS = comparison_files(Path("results"))
RECORDED = [folder for source in SETTINGS.sources.values() for folder in recordings_of(source)]


rule write_report:
    """Show what tuning gained, what the defaults lose, and what failed, in one offline file."""
    input:
        defaults=rules.pick_defaults.output.defaults,
        corpora=CORPORA,
        tuning=rules.pick_defaults.input.tuning,
        imported=IMPORTED,
        comparisons=COMPARISONS,
        library=INTERPOSER if COMPARISONS else [],  # to tell whether it is the one compared
    output:
        page=report("results/report.html", category="Tuning", labels={"Page": "Tuning report"}),
    log:
        "results/logs/write_report.log",
    conda:
        ENVIRONMENT
    localrule: True
    params:
        aliases=as_json(SETTINGS.aliases),
        devices=as_json(DEVICES),
        recordings=as_json(RECORDED),
        untuned=as_json([name for name in SETTINGS.sources if name not in TUNED_SOURCES]),
        **step("write_report"),
    shell:
        "{params.command} --defaults {input.defaults:q} --corpora {input.corpora:q}"
        " --target {output.page:q} --devices {params.devices:q} --untuned {params.untuned:q}"
        " --tuning {input.tuning:q} --imported {input.imported:q} --aliases {params.aliases:q}"
        " --recordings {params.recordings:q} --log {log:q}"
