kernel: TripleMatMul16Part1Lower
program: [common.opencl, "invert_diagonal_blocks*.opencl"]
defines: {ROUTINE_INVERT: 1}
parameters: {LOCALPAD: [0, 1], INTERNAL_BLOCK_SIZE: 16, TMMWGSX: 4, TMMWGSY: 4}
sizes: [{n: 128}]
global: [TMMWGSX, "ceil_div(n, 32) * TMMWGSY"]
local: [TMMWGSX, TMMWGSY]
arguments: {src: {count: n * n}, a_offset: 0, lda: n, dest: {count: "round_up(n, 64) * 64"},
  current_size: 16, num_pages: "ceil_div(n, 32)", block_size: 64}
