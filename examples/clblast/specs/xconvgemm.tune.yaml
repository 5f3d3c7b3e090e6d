# Sixteen images, and filters of 3 × 3. `h` and `w` are the output's. As in xgemm_direct, two kernels
# share their body.
kernel: Xconvgemm
program: [common.opencl, "xgemm_direct_part*.opencl", "xconvgemm_part*.opencl"]
defines: {ROUTINE_CONVGEMM: 1}
parameters: {WGD: &threads [8, 16, 32], MDIMCD: *threads, NDIMCD: *threads, MDIMAD: *threads, NDIMBD: *threads,
  KWID: 1, VWMD: [1, 2, 4], VWND: [1, 2, 4], PADA: 0, PADB: 0}
constraints:
  - WGD % KWID == 0 and WGD % (MDIMCD * NDIMCD / min(MDIMAD, NDIMBD)) == 0
  - WGD % (max(MDIMCD, MDIMAD) * VWMD) == 0 and WGD % (max(NDIMCD, NDIMBD) * VWND) == 0
sizes: [{h: 64, w: 64, channels: 32, num_kernels: 32}]
launches:
  - {kernel: XconvgemmNormal, global: &grid ["ceil_div(h * w, WGD) * MDIMCD", "ceil_div(num_kernels, WGD) * NDIMCD", 16], local: [MDIMCD, NDIMCD, 1]}
  - {kernel: XconvgemmFlip, global: *grid, local: [MDIMCD, NDIMCD, 1], arguments: {resultgm: flipped}}
arguments: {num_patches: h * w, patch_size: 9 * channels, output_h: h, output_w: w, input_h: h + 2, input_w: w + 2,
  kernelgm: {count: 9 * channels * num_kernels, type: real}, kernel_offset: 0, kernel_h: 3, kernel_w: 3,
  resultgm: {count: 16 * num_kernels * h * w}, result_offset: 0, result_stride: num_kernels * h * w,
  flipped: {count: 16 * num_kernels * h * w},
  imagegm: {count: 16 * channels * (h + 2) * (w + 2), type: real}, image_offset: 0,
  pad_h: 0, pad_w: 0, stride_h: 1, stride_w: 1, dilation_h: 1, dilation_w: 1}
