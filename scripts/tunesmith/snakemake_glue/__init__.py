"""All that ties the library to Snakemake."""
