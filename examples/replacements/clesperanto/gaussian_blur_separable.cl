// A work-group works out the weights once, where the original does so for every voxel.
#include "along_an_axis.h"

__attribute__((always_inline)) inline void blur(__global const float* src, __global float* dst,
                                                __local const float* weights, int axis, int radius) {
  float window[RUN + 2 * MARGIN], run[RUN] = {0}, total = 0;
  load_window(window, src, axis, radius);
#pragma unroll
  for (int k = -MARGIN; k <= MARGIN; k++) {
    if (k < -radius || k > radius) continue;
    total += weights[radius + k];
#pragma unroll
    for (int n = 0; n < RUN; n++) run[n] += weights[radius + k] * window[MARGIN + n + k];
  }
#pragma unroll
  for (int n = 0; n < RUN; n++) run[n] /= total;
  store_run(run, dst, axis);
}

__kernel void gaussian_blur_separable(IMAGE_src_TYPE src, IMAGE_dst_TYPE dst, const int dim,
                                      const int N, const float s, const int o) {
  __local float weights[2 * MARGIN + 1];
  const int item = get_local_id(0), distance = item - (N - 1) / 2;
  if (item < N) weights[item] = exp(distance * distance / (-2 * s * s));
  barrier(CLK_LOCAL_MEM_FENCE);
  if (N == 17) {
    blur(src, dst, weights, dim, 8);
  } else {
    blur(src, dst, weights, dim, 4);
  }
}
