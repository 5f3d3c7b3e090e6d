kernel: gemm
parameters:
  GROUP_M: [4, 8, 16, 32]      # work-items down a work-group
  GROUP_N: [4, 8, 16, 32]      # and across it
  SLICES: [1, 2, 4, 8]         # copies of those work-items, which share the steps along k
  ITEM_M: [1, 2, 4, 8, 16]     # rows of c for each work-item
  ITEM_N: [1, 2, 4, 8, 16, 32] # and columns
  TILE_K: [8, 16, 32, 64]      # steps along k between barriers
  VECTOR: [4, 8, 16]           # adjacent columns that a work-item reads at once, at most
  LANES_N: [4, 8, 16]          # consecutive work-items that share their rows
  UNROLL: [4, 8, 16]           # steps along k in the loop's body
  PAD: [0, 1]                  # gaps in a's tile, against bank conflicts
  BUFFERS: [1, 2]              # copies of the tiles; two save a barrier
  PREFETCH: [0, 1]             # load the next tiles while multiplying these
  READ_AHEAD: [0, 1]           # read local memory one step before its use
  BY_COLUMN: [0, 1]            # update the sums a column at a time, not a row at a time
baseline: {GROUP_M: 16, GROUP_N: 16, SLICES: 1, ITEM_M: 1, ITEM_N: 1, TILE_K: 16, VECTOR: 4,
           LANES_N: 16, UNROLL: 4, PAD: 0, BUFFERS: 1, PREFETCH: 0, READ_AHEAD: 0, BY_COLUMN: 0}
constraints:
  - LANES_N <= GROUP_N
  - UNROLL * SLICES <= TILE_K
  # The rest only leave out what repeats another configuration, or is slow to build or to run.
  - VECTOR <= max(ITEM_N, 4)
  - 64 <= GROUP_M * GROUP_N * SLICES <= 256
  - ITEM_M * ITEM_N <= 128 and ITEM_M * ITEM_N * UNROLL <= 1024
  - ITEM_M <= 4 * ITEM_N and ITEM_N <= 8 * ITEM_M
  - TILE_K * (GROUP_M * ITEM_M + GROUP_N * ITEM_N) <= 48 * GROUP_M * GROUP_N * SLICES
  - (TILE_K <= 32 if SLICES == 1 else VECTOR == 4 and 8 <= ITEM_M * ITEM_N <= 32 and PREFETCH)
  - not BY_COLUMN or (VECTOR == 4 and ITEM_M * ITEM_N >= 64 and PREFETCH)
sizes:
  - {m: 128, n: 128, k: 128}
  - {m: 512, n: 512, k: 512}
  - {m: 1024, n: 40, k: 256}   # a wide tile would be mostly empty
global:
  - ceil_div(n, GROUP_N * ITEM_N) * GROUP_M * GROUP_N * SLICES
  - ceil_div(m, GROUP_M * ITEM_M)
local: [GROUP_M * GROUP_N * SLICES, 1]
local_memory: 4 * BUFFERS * (TILE_K * (GROUP_M * ITEM_M + GROUP_N * ITEM_N) + PAD * max(TILE_K, 32))
  + 4 * (SLICES / 2) * GROUP_M * ITEM_M * GROUP_N * ITEM_N
arguments:
  a: {count: m * k}
  b: {count: k * n}
  c: {count: m * n}
reference: gemm.py:reference
flops: 2 * m * n * k
