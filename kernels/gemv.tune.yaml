kernel: gemv
parameters:
  GROUP: [16, 32, 64, 128, 256]           # work-items in a work-group
  LANES: [1, 4, 16, 32, 64, 128, 256]     # work-items that share a row
  ROWS: [1, 2, 4, 8]                      # rows for each work-item
  VECTOR: [1, 2, 4, 8, 16]                # floats in each load
  UNROLL: [1, 2, 4, 8]                    # loads from each row in the loop's body
baseline: {GROUP: 64, LANES: 1, ROWS: 1, VECTOR: 1, UNROLL: 1}
constraints:
  - LANES <= GROUP
  # These only leave out what is slow to build or to run on every device.
  - ROWS * UNROLL <= 16 and ROWS * UNROLL * VECTOR <= 128
  - GROUP * ROWS <= 64 * LANES
sizes:
  - {m: 256, n: 256}
  - {m: 2048, n: 2048}
  - {m: 16384, n: 64}                     # short rows cannot feed many lanes
global: ceil_div(m, GROUP / LANES * ROWS) * GROUP
local: GROUP
arguments:
  a: {count: m * n}
  x: {count: n}
  y: {count: m}
reference: gemv.py:reference
bytes: 4 * (m * n + m + n)
