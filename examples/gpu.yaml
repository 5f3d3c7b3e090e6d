# The bundled kernels on a GPU: snakemake --cores all --configfile examples/gpu.yaml

sources:
  bundled: {path: kernels}

devices:
  gpu: {match: NVIDIA}          # a part of a name that `tunesmith devices` prints

# The lookup takes the nearest tuned size, so each list has small, skinny, odd and large problems.
# A search starts from what the earlier sizes taught it.
tune:
  seconds: 2
  evaluations: 120
  kernels:
    gemm:
      seconds: 6
      evaluations: 400
      sizes:
        - {m: 256, n: 256, k: 256}
        - {m: 384, n: 320, k: 384}
        - {m: 512, n: 512, k: 512}
        - {m: 4096, n: 32, k: 1024}
        - {m: 5000, n: 48, k: 1024}
        - {m: 5400, n: 64, k: 1024}   # at 4096, tiles win that fill 132 units exactly once
        - {m: 1024, n: 1024, k: 1024}
        - {m: 1527, n: 2341, k: 763}
        - {m: 2301, n: 2303, k: 1001}
        - {m: 2048, n: 2048, k: 2048}
        - {m: 4096, n: 4096, k: 4096}
    transpose:
      sizes:
        - {w: 512, h: 512}
        - {w: 2048, h: 2048}    # still fits the cache
        - {w: 4001, h: 4003}
        - {w: 65536, h: 64}
        - {w: 262144, h: 36}
        - {w: 8192, h: 8192}
    convolution:
      sizes: [{w: 512, h: 512}, {w: 1920, h: 1080}, {w: 2001, h: 2003}, {w: 4096, h: 4096}]
    reduction:
      sizes: [{n: 262144}, {n: 134217728}]
    gemv:
      sizes:
        - {m: 512, n: 512}
        - {m: 2048, n: 2048}
        - {m: 4001, n: 4003}
        - {m: 16384, n: 1001}
        - {m: 65536, n: 201}
        - {m: 131072, n: 108}   # at 128, vectors of 8 win, which suit few of its neighbours
        - {m: 8192, n: 16384}
    axpy:
      sizes: [{n: 262144}, {n: 67108864}]
