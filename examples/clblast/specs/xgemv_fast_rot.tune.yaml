kernel: XgemvFastRot
program: [common.opencl, xgemv.opencl, xgemv_fast.opencl]
parameters: {WGS3: [16, 32, 64, 128], WPT3: [1, 2, 4, 8, 16, 32], VW3: [1, 2, 4, 8]}
constraints: [WPT3 % VW3 == 0, WGS3 >= WPT3, m % (WGS3 * WPT3) == 0, n % WGS3 == 0]
sizes: [{m: 2048, n: 2048}]
global: m
local: WGS3
arguments: {arg_alpha: 2, arg_beta: 2, a_rotated: 1, agm: {count: m * n, type: real}, a_offset: 0, a_ld: n,
  xgm: {count: n}, x_offset: 0, x_inc: 1, ygm: {count: m}, y_offset: 0, y_inc: 1,
  do_conjugate: 0, parameter: 0, kl_unused: 0, ku_unused: 0}
