kernel: transpose
parameters:
  TILE_W: [16, 32, 64, 128]           # columns of src in a work-group's tile
  TILE_H: [16, 32, 64, 128]           # and rows
  GROUP: [16, 32, 64, 128, 256, 512]  # work-items in a work-group
  VECTOR: [1, 2, 4, 8, 16]            # floats in each load and store
  PAD: [0, 1]                         # floats added to each row of the tile, against bank conflicts
  DOWN_FIRST: [0, 1]                  # consecutive work-groups go down src, not across it
  SQUARES: [0, 1]                     # turn squares in registers, and use no local memory
baseline: {TILE_W: 16, TILE_H: 16, GROUP: 256, VECTOR: 1, PAD: 0, DOWN_FIRST: 0, SQUARES: 0}
constraints:
  - GROUP * VECTOR <= TILE_W * TILE_H
  - not SQUARES or (VECTOR >= 8 and not PAD and GROUP * VECTOR ** 2 <= TILE_W * TILE_H)
  # These only leave out what is slow to build.
  - SQUARES or TILE_W * TILE_H <= GROUP * min(64, 16 * VECTOR)
sizes:
  - {w: 256, h: 256}
  - {w: 2048, h: 2048}
global:
  - (ceil_div(h, TILE_H) if DOWN_FIRST else ceil_div(w, TILE_W)) * GROUP
  - ceil_div(w, TILE_W) if DOWN_FIRST else ceil_div(h, TILE_H)
local: [GROUP, 1]
local_memory: 0 if SQUARES else 4 * TILE_H * (TILE_W + PAD)
arguments:
  src: {count: w * h}
  dst: {count: w * h}
reference: transpose.py:reference
tolerance: {relative: 0, absolute: 0}
bytes: 8 * w * h
