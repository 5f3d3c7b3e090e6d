// A work-item filters 4 pixels, and looks the weight of each difference up in a table.
inline float weight_of(int difference) {
  return native_exp((float)(difference * difference * gauss_color_coeff));
}

// The program passes a list of offsets, which need not be the disc that the quick way assumes.
inline bool is_the_disc(__constant int* offsets, int step) {
  bool is_same = true;
  int tap = 0;
#pragma unroll
  for (int n = 0; n < 81; n++) {
    const int dy = n / 9 - 4, dx = n % 9 - 4;
    if (dx * dx + dy * dy <= 16) is_same &= offsets[tap++] == dy * step + dx;
  }
  return is_same;
}

__kernel void bilateral(__global const uchar* src, int src_step, int src_offset,
                        __global uchar* dst, int dst_step, int dst_offset, int dst_rows,
                        int dst_cols, __constant float* space_weight, __constant int* space_ofs) {
  __local float table[512];
  __local int is_quick;
  const int item = get_local_id(1) * 32 + get_local_id(0);
  for (int n = item; n < 512; n += 256) table[n] = weight_of(n - 255);
  if (item == 0) is_quick = is_the_disc(space_ofs, src_step);
  barrier(CLK_LOCAL_MEM_FENCE);

  const int x = 4 * get_global_id(0), y = get_global_id(1);
  if (x >= dst_cols || y >= dst_rows) return;
  __global const uchar* centre = src + (y + 4) * src_step + x + 4;
  float sums[4] = {0}, totals[4] = {0};
  int origins[4];  // where a value of 0 finds its weight
#pragma unroll
  for (int p = 0; p < 4; p++) origins[p] = 255 - centre[p];

  if (is_quick) {
    int tap = 0;
#pragma unroll
    for (int dy = -4; dy <= 4; dy++) {
      __global const uint* row = (__global const uint*)(centre + dy * src_step - 4);
      const uint words[3] = {row[0], row[1], row[2]};
#pragma unroll
      for (int dx = -4; dx <= 4; dx++) {
        if (dx * dx + dy * dy > 16) continue;
#pragma unroll
        for (int p = 0; p < 4; p++) {
          const int value = words[(p + dx + 4) / 4] >> (p + dx + 4) % 4 * 8 & 255;
          const float weight = space_weight[tap] * table[origins[p] + value];
          sums[p] += value * weight;
          totals[p] += weight;
        }
        tap++;
      }
    }
  } else {
    for (int tap = 0; tap < maxk; tap++) {
#pragma unroll
      for (int p = 0; p < 4; p++) {
        const int value = centre[p + space_ofs[tap]];
        const float weight = space_weight[tap] * table[origins[p] + value];
        sums[p] += value * weight;
        totals[p] += weight;
      }
    }
  }
  uchar results[4];
#pragma unroll
  for (int p = 0; p < 4; p++) results[p] = convert_uchar_t(sums[p] / totals[p]);
  *(__global uchar4*)(dst + y * dst_step + x) =
      (uchar4)(results[0], results[1], results[2], results[3]);
}
