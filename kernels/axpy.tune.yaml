kernel: axpy
parameters:
  GROUP: [32, 64, 128, 256, 512, 1024]  # work-items in a work-group
  VECTOR: [1, 2, 4, 8, 16]              # floats in each load and store
  ITEMS: [1, 2, 4, 8]                   # vectors for each work-item
  ADJACENT: [0, 1]                      # they lie side by side, not a work-group apart
baseline: {GROUP: 64, VECTOR: 1, ITEMS: 1, ADJACENT: 0}
constraints:
  - ITEMS > 1 or not ADJACENT
  - GROUP * VECTOR * ITEMS <= 16384
sizes:
  - {n: 262144}
  - {n: 4194304}
global: ceil_div(n, GROUP * ITEMS * VECTOR) * GROUP
local: GROUP
arguments:
  alpha: {value: 0.75}
  x: {count: n}
  y: {count: n}
reference: axpy.py:reference
bytes: 12 * n
