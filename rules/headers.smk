"""From the defaults and the corpora to C++."""

NAMESPACE = SETTINGS.headers.namespace
HEADERS = [
    *expand(f"results/include/{NAMESPACE}/{{name}}.hpp", name=["kernels", "tuning", "runtime"]),
    f"results/cmake/{NAMESPACE}Config.cmake",
]
CLDNN_EXPORT = "results/export/cldnn/ks_primitive_db.inc"
HEADER_EXPORTS = [CLDNN_EXPORT] if "cldnn" in SETTINGS.exports else []


rule write_headers:
    """Embed the kernels, and write the lookup, the runtime, a CMake package and a Python module."""
    input:
        defaults=rules.pick_defaults.output.defaults,
        corpora=CORPORA,
    output:
        headers=HEADERS,
        python=f"results/python/{NAMESPACE}.py",
    log:
        "results/logs/write_headers.log",
    conda:
        ENVIRONMENT
    localrule: True
    params:
        results=lambda wildcards, output: str(Path(output.headers[-1]).parents[1]),
        namespace=NAMESPACE,
        aliases=as_json(SETTINGS.aliases),
        **step("write_headers"),
    shell:
        "{params.command} --defaults {input.defaults:q} --corpora {input.corpora:q}"
        " --results {params.results:q} --namespace {params.namespace:q}"
        " --aliases {params.aliases:q} --log {log:q}"


rule export_cldnn:
    """Embed the sources' .cl files as clDNN's map from name to text."""
    input:
        records=RECORDS,
    output:
        entries=CLDNN_EXPORT,
    log:
        "results/logs/export_cldnn.log",
    conda:
        ENVIRONMENT
    localrule: True
    params:
        sources=as_json(list(SETTINGS.sources.values())),
        contents=as_json(FINGERPRINTS),
        **step("export_cldnn"),
    shell:
        "{params.command} --sources {params.sources:q} --target {output.entries:q} --log {log:q}"
