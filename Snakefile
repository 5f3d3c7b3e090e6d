"""tunesmith: from OpenCL sources to tuned C++ headers."""


include: "rules/common.smk"
include: "rules/extract.smk"
include: "rules/devices.smk"
include: "rules/replacements.smk"
include: "rules/corpus.smk"
include: "rules/imports.smk"
include: "rules/screen.smk"
include: "rules/tune.smk"
include: "rules/savings.smk"
include: "rules/defaults.smk"
include: "rules/rewrites.smk"
include: "rules/headers.smk"
include: "rules/interposer.smk"
include: "rules/report.smk"
include: "rules/hooks.smk"


rule all:
    default_target: True
    input:
        corpora=CORPORA,
        tuning=TUNING_DATABASES,
        defaults=rules.pick_defaults.output.defaults,
        headers=HEADERS,
        python=rules.write_headers.output.python,
        interposer=INTERPOSER,
        rewrites=rules.write_rewrites.output.folder,
        exports=CORPUS_EXPORTS + DEFAULTS_EXPORTS + HEADER_EXPORTS,
        report=rules.write_report.output.page,
    localrule: True
