"""Read results that were measured elsewhere."""

from tunesmith.digests import code_digest, digest
from tunesmith.imports.files import imported_files

with log_to(None):
    # In place of inputs, whose dates Snakemake would trust though other machines set them.
    IMPORT_STAMPS = digest(sorted({file.stamp for file in imported_files(SETTINGS.imports)}))

IMPORTED = ["results/imports/imported.db"] if SETTINGS.imports else []


rule import_results:
    """Gather every import in one database, reading only the files that have changed."""
    input:
        records=RECORDS,
    output:
        imported="results/imports/imported.db",
    log:
        "results/logs/import_results.log",
    conda:
        ENVIRONMENT
    localrule: True
    params:
        entries=lambda wildcards: as_json(SETTINGS.imports),
        cache=lambda wildcards, output: str(Path(output.imported).with_name(".cache.db")),
        stamps=IMPORT_STAMPS,
        code=code_digest(),
        **step("import_results"),
    shell:
        "{params.command} --entries {params.entries:q} --target {output.imported:q}"
        " --cache {params.cache:q} --code {params.code} --log {log:q}"
