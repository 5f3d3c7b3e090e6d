kernel: reduction
parameters:
  GROUP: [32, 64, 128, 256, 512]           # work-items in a work-group
  GROUPS: [16, 64, 256, 1024, 2048, 4096]  # work-groups at most
  VECTOR: [1, 2, 4, 8, 16]                 # floats in each load
  UNROLL: [1, 2, 4, 8]                     # loads in flight for each work-item
  ADJACENT: [0, 1]                         # each work-item reads one unbroken run of x
baseline: {GROUP: 64, GROUPS: 256, VECTOR: 1, UNROLL: 1, ADJACENT: 0}
constraints:
  - VECTOR * UNROLL <= 64
sizes:
  - {n: 65536}
  - {n: 4194304}
launches:
  - kernel: reduction
    global: min(GROUPS, ceil_div(n, GROUP * VECTOR * UNROLL)) * GROUP
    local: GROUP
  - kernel: reduction_finish
    global: GROUP
    local: GROUP
    arguments: {count: "min(GROUPS, ceil_div(n, GROUP * VECTOR * UNROLL))"}
arguments:
  x: {count: n}
  partials: {count: GROUPS, scratch: true}
  sum: {count: 1}
reference: reduction.py:reference
bytes: 4 * n
