# Launches for PolyBench/GPU's kernels: the grid, and each argument's count or value.
atax_kernel1: {grid: [nx], sizes: [nx, ny], counts: {A: nx * ny, x: ny, tmp: nx}}
atax_kernel2: {grid: [ny], sizes: [nx, ny], counts: {A: nx * ny, y: ny, tmp: nx}}
Convolution2D_kernel: {grid: [nj, ni], sizes: [ni, nj], counts: {A: ni * nj, B: ni * nj}}
mean_kernel: {grid: [m], sizes: [m, n], counts: {mean: m, data: m * n}, values: {float_n: 3.0}}
std_kernel:
  {grid: [m], sizes: [m, n], counts: {mean: m, std: m, data: m * n}, values: {float_n: 3.0, eps: 0.005}}
fdtd_kernel1:
  {grid: [ny, nx], sizes: [nx, ny], counts: {_fict_: 1, ex: nx * ny, ey: nx * ny, hz: nx * ny}, values: {t: 0}}
fdtd_kernel2: {grid: [ny, nx], sizes: [nx, ny], counts: {ex: nx * ny, ey: nx * ny, hz: nx * ny}}
fdtd_kernel3: {grid: [ny, nx], sizes: [nx, ny], counts: {ex: nx * ny, ey: nx * ny, hz: nx * ny}}
gemm:
  {grid: [nj, ni], sizes: [ni, nj, nk], counts: {a: ni * nk, b: nk * nj, c: ni * nj}, values: {alpha: 1.5, beta: 0.5}}
syrk_kernel:
  {grid: [nj, nj], sizes: [ni, nj], counts: {a: nj * ni, c: nj * nj}, values: {alpha: 1.5, beta: 0.5}}
doitgen_kernel1:
  {grid: [np, nq], sizes: [nq, np], counts: {A: nq * np, C4: np * np, sum: nq * np}, values: {nr: 1, r: 0}}
