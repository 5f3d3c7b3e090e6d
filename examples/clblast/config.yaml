# Tunes a checkout of CLBlast that lies here as `CLBlast`. See docs/clblast.md.
sources:
  clblast:
    path: CLBlast/src/kernels
    specs: [specs]
    only_with_specs: true
    variants:                    # delete the precisions that you do not want
      half: {defines: {PRECISION: 16}, requires: cl_khr_fp16, tolerance: {relative: 0.05}}
      single: {defines: {PRECISION: 32}}
      double: {defines: {PRECISION: 64}, requires: cl_khr_fp64}
      complex_single: {defines: {PRECISION: 3232}}
      complex_double: {defines: {PRECISION: 6464}, requires: cl_khr_fp64}
    device_defines:              # what CLBlast sets in src/utilities/compile.cpp
      nvidia or arm or qualcomm: {USE_INLINE_KEYWORD: 1}
      qualcomm: {RELAX_WORKGROUP_SIZE: 1}
      gpu and (amd or qualcomm): {USE_CL_MAD: 1}
      gpu and (arm or qualcomm): {GLOBAL_MEM_FENCE: 1}
      gpu and amd: {USE_STAGGERED_INDICES: 1}
      gpu and intel and cl_intel_subgroups and PRECISION <= 32: {USE_SUBGROUP_SHUFFLING: 1, SUBGROUP_SHUFFLING_INTEL: 1}
      gpu and nvidia and PRECISION == 32: {USE_SUBGROUP_SHUFFLING: 1}
      gpu and nvidia and PRECISION == 32 and compute_capability >= 70: {SUBGROUP_SHUFFLING_NVIDIA_POST_VOLTA: 1}
      gpu and nvidia and PRECISION == 32 and compute_capability < 70: {SUBGROUP_SHUFFLING_NVIDIA_PRE_VOLTA: 1}

imports: [CLBlast/src/database/kernels]   # the rows that it ships, which the export keeps
exports: [clblast]

tune:
  evaluations: 48                # the rows of other devices are hints, but mostly from GPUs
  kernels:
    Xgemm: {evaluations: 600, seconds: 120}
    XgemmDirect: {evaluations: 120, seconds: 40}
    Xdot: {evaluations: 24}
