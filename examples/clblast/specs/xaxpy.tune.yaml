kernel: XaxpyFastest
program: [common.opencl, level1.opencl, xaxpy.opencl]
parameters: {WGS: [64, 128, 256, 512, 1024, 2048], WPT: [1, 2, 4, 8], VW: [1, 2, 4, 8]}
constraints: n % (WGS * WPT * VW) == 0
sizes: [{n: 4194304}]
global: n / (WPT * VW)
local: WGS
arguments: {arg_alpha: 2, xgm: {count: n, type: real}, ygm: {count: n, type: real}}
