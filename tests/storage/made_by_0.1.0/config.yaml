sources:
  kernels: {path: kernels}
  plain: {path: plain, tune: false}
  sampled: {command: "echo 'kernel void k{seed}(global int* y) { y[0] = 1; }'", samples: 2, batch: 1, tune: false}
devices:
  cpu: {match: Intel}
tune: {seconds: 1}
