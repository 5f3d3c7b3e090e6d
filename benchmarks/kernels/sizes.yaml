# By type of device: the sizes at which the kernels meet their peers, which config.yaml or
# examples/gpu.yaml tunes, and small, skinny and odd sizes that neither of them tunes.
gpu:
  peers:
    gemm: [{m: 2048, n: 2048, k: 2048}, {m: 4096, n: 4096, k: 4096}]
    transpose: [{w: 8192, h: 8192}]
    convolution: [{w: 4096, h: 4096}]
    reduction: [{n: 134217728}]
    gemv: [{m: 8192, n: 16384}]
    axpy: [{n: 67108864}]
  untuned:
    gemm: [{m: 384, n: 384, k: 384}, {m: 6000, n: 48, k: 1500}, {m: 1531, n: 1777, k: 1023}]
    transpose: [{w: 640, h: 480}, {w: 200000, h: 40}, {w: 3001, h: 4999}]
    convolution: [{w: 640, h: 480}, {w: 3001, h: 1999}]
    reduction: [{n: 300000}, {n: 20000003}]
    gemv: [{m: 700, n: 700}, {m: 200000, n: 100}, {m: 3001, n: 4999}]
    axpy: [{n: 300000}, {n: 20000003}]
cpu:
  peers:
    gemm: [{m: 512, n: 512, k: 512}]
    transpose: [{w: 2048, h: 2048}]
    convolution: [{w: 1920, h: 1080}]
    reduction: [{n: 4194304}]
    gemv: [{m: 2048, n: 2048}]
    axpy: [{n: 4194304}]
  untuned:
    gemm: [{m: 96, n: 96, k: 96}, {m: 2000, n: 48, k: 500}, {m: 431, n: 577, k: 383}]
    transpose: [{w: 320, h: 240}, {w: 40000, h: 40}, {w: 1501, h: 1999}]
    convolution: [{w: 320, h: 240}, {w: 1501, h: 999}]
    reduction: [{n: 300000}, {n: 3000001}]
    gemv: [{m: 400, n: 400}, {m: 30000, n: 100}, {m: 1501, n: 1999}]
    axpy: [{n: 300000}, {n: 3000001}]
