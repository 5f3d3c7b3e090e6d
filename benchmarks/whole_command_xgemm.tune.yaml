# CLBlast's GEMM, over the space that the auto-tuning literature uses for it (116,928 configurations).
kernel: Xgemm
program: [common.opencl, "xgemm_part*.opencl"]
parameters:
  MWG: [16, 32, 64, 128]
  NWG: [16, 32, 64, 128]
  KWG: [16, 32]
  MDIMC: [8, 16, 32]
  NDIMC: [8, 16, 32]
  MDIMA: [8, 16, 32]
  NDIMB: [8, 16, 32]
  KWI: [2]
  VWM: [1, 2, 4, 8]
  VWN: [1, 2, 4, 8]
  STRM: [0, 1]
  STRN: [0, 1]
  SA: [0, 1]
  SB: [0, 1]
baseline: {MWG: 64, NWG: 64, KWG: 32, MDIMC: 16, NDIMC: 16, MDIMA: 16, NDIMB: 16, KWI: 2,
           VWM: 2, VWN: 2, STRM: 0, STRN: 0, SA: 0, SB: 0}
constraints:
  - MWG % (MDIMC * VWM) == 0
  - NWG % (NDIMC * VWN) == 0
  - MWG % (MDIMA * VWM) == 0
  - NWG % (NDIMB * VWN) == 0
  - KWG % ((MDIMC * NDIMC) / MDIMA) == 0
  - KWG % ((MDIMC * NDIMC) / NDIMB) == 0
  - not (MWG == 128 and NWG == 128 and MDIMC == 8 and NDIMC == 8)
  - m % MWG == 0 and n % NWG == 0 and k % KWG == 0
sizes: [{m: 2048, n: 2048, k: 2048}]
global: [m / MWG * MDIMC, n / NWG * NDIMC]
local: [MDIMC, NDIMC]
arguments:
  kSizeM: {value: m}
  kSizeN: {value: n}
  kSizeK: {value: k}
  arg_alpha: {value: 1}
  arg_beta: {value: 2}
  agm: {count: m * k, type: float}
  bgm: {count: k * n, type: float}
  cgm: {count: m * n, type: float}
  b_offset: {value: 0}
  c_offset: {value: 0}
flops: 2 * m * n * k
