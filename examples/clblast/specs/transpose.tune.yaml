kernel: TransposeMatrixFast
program: [common.opencl, level3.opencl, transpose_fast.opencl]
parameters: {TRA_DIM: [4, 8, 16, 32, 64], TRA_WPT: [1, 2, 4, 8, 16], TRA_PAD: [0, 1], TRA_SHUFFLE: [0, 1]}
constraints: n % (TRA_DIM * TRA_WPT) == 0
local_memory: 4 * TRA_WPT * TRA_WPT * TRA_DIM * (TRA_DIM + TRA_PAD)
sizes: [{n: 1024}]
global: [n / TRA_WPT, n / TRA_WPT]
local: [TRA_DIM, TRA_DIM]
arguments: {ld: n, src: {count: n * n, type: real}, dest: {count: n * n, type: real}, arg_alpha: 2}
