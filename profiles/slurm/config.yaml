# `tunesmith --profile profiles/slurm`. See docs/clusters.md.
executor: slurm
jobs: 100
local-cores: 4 # for the light steps, which stay on the submitting node
latency-wait: 60 # NFS may be slow to show another node's file

# A job that was cancelled, pre-empted or out of time resumes from its journal.
retries: 3
slurm-requeue: true
keep-going: true

# This lets it work without Slurm's accounting database.
slurm-status-command: squeue
# Keeps the shell on the submitting node away from paths and `--config` values.
slurm-pass-command-as-script: true

# A device's own `resources` replace these.
default-resources:
  runtime: 120 # minutes
  mem_mb: 16000
  disk_mb: 1000 # Slurm is not told; the default sizes every input of every job
