kernel: CopyPadMatrix
program: [common.opencl, level3.opencl, copy_pad.opencl]
parameters: {PAD_DIMX: [8, 16, 32], PAD_DIMY: [8, 16, 32], PAD_WPTX: [1, 2, 4], PAD_WPTY: [1, 2, 4]}
sizes: [{m: 1024, n: 1024}]
global: ["round_up(ceil_div(m, PAD_WPTX), PAD_DIMX)", "round_up(ceil_div(n, PAD_WPTY), PAD_DIMY)"]
local: [PAD_DIMX, PAD_DIMY]
arguments: {src_one: m, src_two: n, src_ld: m, src_offset: 0, src: {count: m * n}, arg_alpha: 2,
  dest_one: m, dest_two: n, dest_ld: m, dest_offset: 0, dest: {count: m * n}, do_conjugate: 0}
