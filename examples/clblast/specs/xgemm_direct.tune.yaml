# Its kernels share their body. A compiler may specialise that for a lone caller, which it never has in
# the library, so two are tuned together.
kernel: XgemmDirect
program: [common.opencl, "xgemm_direct_part*.opencl"]
parameters: {WGD: [8, 16, 32, 64], MDIMCD: &threads [8, 16, 32], NDIMCD: *threads, MDIMAD: *threads, NDIMBD: *threads,
  KWID: [2, 8, 16], VWMD: [1, 2, 4, 8], VWND: [1, 2, 4, 8], PADA: [1, 0], PADB: [1, 0]}
constraints:
  - WGD % KWID == 0 and WGD % (MDIMCD * NDIMCD / min(MDIMAD, NDIMBD)) == 0
  - WGD % (max(MDIMCD, MDIMAD) * VWMD) == 0 and WGD % (max(NDIMCD, NDIMBD) * VWND) == 0
sizes: [{m: 256, n: 256, k: 256}]
launches:
  - {kernel: XgemmDirectTN, global: &grid ["ceil_div(m, WGD) * MDIMCD", "ceil_div(n, WGD) * NDIMCD"], local: [MDIMCD, NDIMCD]}
  - {kernel: XgemmDirectNT, global: *grid, local: [MDIMCD, NDIMCD], arguments: {a_ld: m, b_ld: k}}
arguments: {kSizeM: m, kSizeN: n, kSizeK: k, arg_alpha: 2, arg_beta: 2, a_conjugate: 0, b_conjugate: 0,
  agm: {count: m * k, type: real}, a_offset: 0, a_ld: k, bgm: {count: n * k, type: real}, b_offset: 0, b_ld: n,
  cgm: {count: m * n}, c_offset: 0, c_ld: n, c_transpose: 1}
