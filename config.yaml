# The example that `make` runs. docs/configuration.md lists every setting.

sources:
  bundled: {path: kernels}      # a file, a glob, a tree or an archive

# Without `devices`, every working device on this machine is tuned.
# devices:
#   h200: {match: H200}         # a label, and a part of the platform's or device's name

# imports: [contributed/]       # results measured elsewhere

tune:
  seconds: 8                    # per kernel and size; whichever ends first
  evaluations: 40
  seed: 0

headers: {namespace: tunesmith}

# exports: [clblast, acl, t4, cldnn, clgen]
