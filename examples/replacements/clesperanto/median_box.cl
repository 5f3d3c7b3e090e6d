// The median of 27 values by forgetful selection, all in registers: of any 15, neither the least
// nor the greatest can be it.
inline void order(float* low, float* high) {
  const float least = fmin(*low, *high);
  *high = fmax(*low, *high);
  *low = least;
}

inline float neighbour(__global const float* src, int n) {
  const int x = clamp((int)get_global_id(0) + n % 3 - 1, 0, IMAGE_SIZE_src_WIDTH - 1);
  const int y = clamp((int)get_global_id(1) + n / 3 % 3 - 1, 0, IMAGE_SIZE_src_HEIGHT - 1);
  const int z = clamp((int)get_global_id(2) + n / 9 - 1, 0, IMAGE_SIZE_src_DEPTH - 1);
  return src[(z * IMAGE_SIZE_src_HEIGHT + y) * IMAGE_SIZE_src_WIDTH + x];
}

__kernel void median_box(IMAGE_src_TYPE src, IMAGE_dst_TYPE dst, const int scalar0,
                         const int scalar1, const int scalar2) {
  float v[27];
  bool has_nan = false;
#pragma unroll
  for (int n = 0; n < 27; n++) {
    v[n] = neighbour(src, n);
    has_nan |= isnan(v[n]);
  }
#pragma unroll
  for (int first = 0; first < 13; first++) {
    // The least of v[first..14] goes to the front and the greatest to the back.
#pragma unroll
    for (int n = 0; n < 7; n++) {
      if (first + n < 14 - n) order(v + first + n, v + 14 - n);
    }
#pragma unroll
    for (int n = 1; n < 8; n++) {
      if (first + n <= 14 - n) order(v + first, v + first + n);
      if (first + n <= 14 - n) order(v + 14 - n, v + 14);
    }
    if (first < 12) v[14] = v[15 + first];
  }
  float middle = v[13];

  // Only the original's own sort knows which zero it picks, and where it leaves a NaN.
  if (has_nan || middle == 0) {
    float all[27];
    for (int n = 0; n < 27; n++) all[n] = neighbour(src, n);
    middle = median(all, 27);
  }
  const int row = get_global_id(2) * IMAGE_SIZE_dst_HEIGHT + get_global_id(1);
  dst[row * IMAGE_SIZE_dst_WIDTH + get_global_id(0)] = middle;
}
