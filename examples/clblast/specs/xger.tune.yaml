kernel: Xger
program: [common.opencl, level2.opencl, xger.opencl]
parameters: {WGS1: {from: 4, to: 512, times: 2}, WGS2: {from: 1, to: 256, times: 2}, WPT: [1, 2, 4]}
baseline: {WGS1: 8, WGS2: 8, WPT: 2}
sizes: [{m: 1024, n: 1024}]
global: ["round_up(ceil_div(m, WPT), WGS1)", "round_up(ceil_div(n, WPT), WGS2)"]
local: [WGS1, WGS2]
arguments: {max1: m, max2: n, arg_alpha: 2, xgm: {count: m}, x_offset: 0, x_inc: 1,
  ygm: {count: n}, y_offset: 0, y_inc: 1, agm: {count: m * n}, a_offset: 0, a_ld: m, is_rowmajor: 0}
