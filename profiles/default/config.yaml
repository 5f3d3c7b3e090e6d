# Snakemake applies this to every run.
# A killed run resumes from its journal, with no flag to add and no lock to remove.
rerun-incomplete: true
nolock: true
# The default starts a solver for each choice, which takes longer than the light steps do.
scheduler: greedy
# A line for each job. With -n, -p, -q or --verbose, Snakemake's usual output comes back.
logger: tunesmith
