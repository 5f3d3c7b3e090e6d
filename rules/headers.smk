"""From the defaults and the corpora to C++."""

NAMESPACE = SETTINGS.headers.namespace
HEADERS = [
    *expand(f"results/include/{NAMESPACE}/{{name}}.hpp", name=["kernels", "tuning", "runtime"]),
    f"results/cmake/{NAMESPACE}Config.cmake",
]
HEADER_EXPORTS = []


rule write_headers:
    """Embed the kernels, and write the lookup, the runtime and a CMake package."""
    input:
        defaults=rules.pick_defaults.output.defaults,
        corpora=CORPORA,
    output:
        headers=HEADERS,
    log:
        "results/logs/write_headers.log",
    conda:
        ENVIRONMENT
    localrule: True
    params:
        command=command("write_headers"),
        results=lambda wildcards, output: str(Path(output.headers[-1]).parents[1]),
        namespace=NAMESPACE,
        aliases=as_json(SETTINGS.aliases),
        code=code_digest("headers"),
    shell:
        "{params.command} --defaults {input.defaults:q} --corpora {input.corpora:q}"
        " --results {params.results:q} --namespace {params.namespace:q}"
        " --aliases {params.aliases:q} --log {log:q}"
