kernel: Xgemm
program: [common.opencl, "xgemm_part*.opencl"]
parameters: {GEMMK: [0, 1], MWG: &tile [8, 16, 32, 64, 128], NWG: *tile, KWG: [1, 16, 32], KWI: [1, 2, 8],
  MDIMC: &threads [2, 4, 8, 16, 32], NDIMC: *threads, MDIMA: *threads, NDIMB: *threads, KREG: [1, 2, 4, 8, 16],
  VWM: [1, 2, 4, 8], VWN: [1, 2, 4, 8], STRM: [0, 1], STRN: [0, 1], SA: [0, 1], SB: [0, 1]}
baseline: {GEMMK: 0, MWG: 32, NWG: 32, KWG: 32, KWI: 2, MDIMC: 8, NDIMC: 8, MDIMA: 8, NDIMB: 8, KREG: 1,
  VWM: 4, VWN: 4, STRM: 0, STRN: 0, SA: 1, SB: 1}
constraints:
  - MWG % (max(MDIMC, MDIMA) * VWM) == 0 and NWG % (max(NDIMC, NDIMB) * VWN) == 0
  - GEMMK or (KWG > 1 and KWI > 1 and KREG == 1 and min(MDIMC, NDIMC, MDIMA, NDIMB) >= 8)
  - GEMMK or KWG % (MDIMC * NDIMC / min(MDIMA, NDIMB)) == 0
  - not GEMMK or (KWG == KWI == 1 and KREG % VWN == 0 and MDIMA == MDIMC and NDIMB == NDIMC)
  - not GEMMK or STRM == STRN == SA == SB == 0
  - not GEMMK or MWG == NWG    # other tiles crash CLBlast before 1.6.3; with a later one, delete this
  - m % (NWG if GEMMK else MWG) == 0 and n % (MWG if GEMMK else NWG) == 0 and k % (KWG * KREG) == 0
local_memory: 4 * KWG * (SA * MWG + SB * NWG)
sizes: [{m: 1024, n: 1024, k: 1024}]
global: ["(n if GEMMK else m) / MWG * MDIMC", "(m if GEMMK else n) / NWG * NDIMC"]
local: [MDIMC, NDIMC]
arguments: {kSizeM: m, kSizeN: n, kSizeK: k, arg_alpha: 2, arg_beta: 2, b_offset: 0, c_offset: 0,
  agm: {count: m * k, type: real}, bgm: {count: n * k, type: real}, cgm: {count: m * n, type: real}}
reference: xgemm.py:reference
