kernel: Xdot
program: [common.opencl, xdot.opencl]
parameters: {WGS1: [32, 64, 128, 256, 512, 1024], WGS2: [32, 64, 128, 256, 512, 1024]}
baseline: {WGS1: 64, WGS2: 64}
sizes: [{n: 2097152}]
launches:
  - {kernel: Xdot, global: 2 * WGS1 * WGS2, local: WGS1}
  - {kernel: XdotEpilogue, global: WGS2, local: WGS2, arguments: {input: output}}
arguments: {xgm: {count: n}, x_offset: 0, x_inc: 1, ygm: {count: n}, y_offset: 0, y_inc: 1,
  output: {count: 2 * WGS2, scratch: true}, do_conjugate: 0, dot: {count: 1}, dot_offset: 0}
