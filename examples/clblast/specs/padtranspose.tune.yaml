kernel: TransposePadMatrix
program: [common.opencl, level3.opencl, transpose_pad.opencl]
parameters: {PADTRA_TILE: [8, 16, 32, 64], PADTRA_WPT: [1, 2, 4, 8, 16], PADTRA_PAD: [0, 1]}
local_memory: 4 * PADTRA_TILE * PADTRA_WPT * (PADTRA_TILE * PADTRA_WPT + PADTRA_PAD)
sizes: [{m: 1024, n: 1024}]
global: ["round_up(ceil_div(n, PADTRA_WPT), PADTRA_TILE)", "round_up(ceil_div(m, PADTRA_WPT), PADTRA_TILE)"]
local: [PADTRA_TILE, PADTRA_TILE]
arguments: {src_one: m, src_two: n, src_ld: m, src_offset: 0, src: {count: m * n}, arg_alpha: 2,
  dest_one: n, dest_two: m, dest_ld: n, dest_offset: 0, dest: {count: m * n}, do_conjugate: 0}
