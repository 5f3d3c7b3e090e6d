kernel: CopyMatrixFast
program: [common.opencl, level3.opencl, copy_fast.opencl]
parameters: {COPY_DIMX: [8, 16, 32], COPY_DIMY: [8, 16, 32], COPY_WPT: [1, 2, 4, 8], COPY_VW: [1, 2, 4, 8]}
constraints: [m % (COPY_DIMX * COPY_VW) == 0, n % (COPY_DIMY * COPY_WPT) == 0]
sizes: [{m: 1024, n: 1024}]
global: [m / COPY_VW, n / COPY_WPT]
local: [COPY_DIMX, COPY_DIMY]
arguments: {ld: m, src: {count: m * n, type: real}, dest: {count: m * n, type: real}, arg_alpha: 2}
