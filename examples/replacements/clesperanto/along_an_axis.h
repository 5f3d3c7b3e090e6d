// A work-item filters a run of 8 voxels along one axis, from a window that it holds in registers.
#define RUN 8
#define MARGIN 8  // the largest radius
#define ROW IMAGE_SIZE_src_WIDTH
#define PLANE (ROW * IMAGE_SIZE_src_HEIGHT)

inline int stride_of(int axis) { return axis == 0 ? 1 : axis == 1 ? ROW : PLANE; }

inline int start_of_run(int axis) {
  const int item = get_global_id(0);
  if (axis == 0) return item * RUN;
  return axis == 1 ? item / ROW * RUN * ROW + item % ROW : item / PLANE * RUN * PLANE + item % PLANE;
}

// The edge is repeated. `radius` must be a constant, so that no more is loaded than it needs.
__attribute__((always_inline)) inline void load_window(float* window, __global const float* src,
                                                       int axis, int radius) {
  const int start = start_of_run(axis);
  if (axis == 0) {
    __global const float* row = src + start / ROW * ROW;
#pragma unroll
    for (int n = 0; n < RUN + 2 * MARGIN; n += 4) {
      const int x = start % ROW + n - MARGIN;
      const float4 four = *(__global const float4*)(row + clamp(x, 0, ROW - 4));
      const float4 own = x < 0 ? four.xxxx : x >= ROW ? four.wwww : four;
      window[n] = own.x, window[n + 1] = own.y, window[n + 2] = own.z, window[n + 3] = own.w;
    }
    return;
  }
  const int at = axis == 1 ? start % PLANE / ROW : start / PLANE;
  const int last = (axis == 1 ? IMAGE_SIZE_src_HEIGHT : IMAGE_SIZE_src_DEPTH) - 1;
#pragma unroll
  for (int n = -MARGIN; n < RUN + MARGIN; n++) {
    if (n < -radius || n >= RUN + radius) continue;
    window[MARGIN + n] = src[start + (clamp(at + n, 0, last) - at) * stride_of(axis)];
  }
}

__attribute__((always_inline)) inline void store_run(const float* run, __global float* dst,
                                                     int axis) {
  dst += start_of_run(axis);
  if (axis == 0) {
    ((__global float4*)dst)[0] = (float4)(run[0], run[1], run[2], run[3]);
    ((__global float4*)dst)[1] = (float4)(run[4], run[5], run[6], run[7]);
    return;
  }
#pragma unroll
  for (int n = 0; n < RUN; n++) dst[n * stride_of(axis)] = run[n];
}

// In the original's order, which decides between zeros and for NaN.
#define KEEP_EXTREME(choose, radius)                                            \
  {                                                                             \
    float window[RUN + 2 * MARGIN], run[RUN];                                   \
    load_window(window, src, dim, radius);                                      \
    _Pragma("unroll") for (int n = 0; n < RUN; n++) {                           \
      run[n] = window[MARGIN + n];                                              \
      _Pragma("unroll") for (int k = -radius; k <= radius; k++) {               \
        run[n] = choose(run[n], window[MARGIN + n + k]);                        \
      }                                                                         \
    }                                                                           \
    store_run(run, dst, dim);                                                   \
  }
