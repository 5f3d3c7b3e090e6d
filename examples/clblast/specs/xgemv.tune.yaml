kernel: Xgemv
program: [common.opencl, xgemv.opencl]
parameters: {WGS1: [32, 64, 128, 256], WPT1: [1, 2, 4]}
sizes: [{m: 2048, n: 2048}]
global: round_up(m, WGS1 * WPT1) / WPT1
local: WGS1
arguments: {arg_alpha: 2, arg_beta: 2, a_rotated: 0, agm: {count: m * n, type: real}, a_offset: 0, a_ld: m,
  xgm: {count: n}, x_offset: 0, x_inc: 1, ygm: {count: m}, y_offset: 0, y_inc: 1,
  do_conjugate: 0, parameter: 0, kl: 0, ku: 0}
