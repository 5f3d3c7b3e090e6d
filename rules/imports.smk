"""Read results that were measured elsewhere."""

from tunesmith.digests import digest
from tunesmith.imports.files import imported_files

with log_to(None):
    IMPORTED_FILES = imported_files(SETTINGS.imports)

IMPORTED = ["results/imports/imported.db"] if SETTINGS.imports else []


rule import_results:
    """Gather every import in one database, reading only the files that have changed."""
    input:
        # Snakemake would take braces in a name for a wildcard. The stamps cover those files too.
        files=[str(file.path) for file in IMPORTED_FILES if "{" not in str(file.path)],
    output:
        imported="results/imports/imported.db",
    log:
        "results/logs/import_results.log",
    conda:
        ENVIRONMENT
    localrule: True
    params:
        command=command("import_results"),
        entries=lambda wildcards: as_json(SETTINGS.imports),
        cache=lambda wildcards, output: str(Path(output.imported).with_name(".cache.db")),
        stamps=digest(sorted({file.stamp for file in IMPORTED_FILES})),
        code=code_digest("imports", "formats"),
    shell:
        "{params.command} --entries {params.entries:q} --target {output.imported:q}"
        " --cache {params.cache:q} --code {params.code} --log {log:q}"
