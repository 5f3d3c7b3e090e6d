kernel: convolution
parameters:
  GROUP_X: [8, 16, 32, 64]    # work-items across a work-group
  GROUP_Y: [2, 4, 8, 16, 32]  # and down it
  VECTOR: [1, 2, 4, 8, 16]    # adjacent pixels of a row for each work-item
  ROWS: [1, 2, 4, 8]          # and its rows
baseline: {GROUP_X: 16, GROUP_Y: 16, VECTOR: 1, ROWS: 1}
constraints:
  # These only leave out what is slow to build or to run on every device.
  - 32 <= GROUP_X * GROUP_Y <= 512
  - GROUP_Y * ROWS >= 8
  - VECTOR * ROWS <= 64
sizes:
  - {w: 256, h: 256}
  - {w: 1920, h: 1080}
global: ["ceil_div(w, GROUP_X * VECTOR) * GROUP_X", "ceil_div(h, GROUP_Y * ROWS) * GROUP_Y"]
local: [GROUP_X, GROUP_Y]
local_memory: 4 * VECTOR * (GROUP_X + 2 * ceil_div(3, VECTOR)) * (GROUP_Y * ROWS + 6)
arguments:
  src: {count: w * h}
  weights: {count: 49}
  dst: {count: w * h}
reference: convolution.py:reference
flops: 98 * w * h
