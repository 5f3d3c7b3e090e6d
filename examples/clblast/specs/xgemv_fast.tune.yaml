kernel: XgemvFast
program: [common.opencl, xgemv.opencl, xgemv_fast.opencl]
parameters: {WGS2: [16, 32, 64, 128, 256], WPT2: [1, 2, 4], VW2: [1, 2, 4]}
constraints:
  - WPT2 % VW2 == 0 and m % (WGS2 * WPT2) == 0 and n % WGS2 == 0
  - WGS2 * WPT2 / VW2 <= 256    # so many loads are unrolled, and more take long to compile
sizes: [{m: 2048, n: 2048}]
global: m / WPT2
local: WGS2
arguments: {arg_alpha: 2, arg_beta: 2, a_rotated: 0, agm: {count: m * n, type: real}, a_offset: 0, a_ld: m,
  xgm: {count: n}, x_offset: 0, x_inc: 1, ygm: {count: m}, y_offset: 0, y_inc: 1,
  do_conjugate: 0, parameter: 0, kl_unused: 0, ku_unused: 0}
