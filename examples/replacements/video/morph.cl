// Erosion or dilation of bytes by a full rectangle, first along rows and then down columns. A
// work-item makes 4 x 8 pixels. The same text replaces the form that also takes a difference.
#define BAND 8

__kernel void morph(__global const uchar* srcptr, int src_step, int src_offset,
                    __global uchar* dstptr, int dst_step, int dst_offset, int src_offset_x,
                    int src_offset_y, int cols, int rows, int src_whole_cols,
                    int src_whole_rows EXTRA_PARAMS) {
  const int word = get_global_id(0), top = get_global_id(1) * BAND;
  if (4 * word >= cols || top >= rows) return;
  const uint outside = VAL * 0x01010101u;
  uint4 lines[BAND + 2 * RADIUSY];
#pragma unroll
  for (int n = 0; n < BAND + 2 * RADIUSY; n++) {
    const int y = top + n - RADIUSY;
    __global const uint* at = (__global const uint*)(srcptr + y * src_step) + word;
    const bool is_inside = y >= 0 && y < rows;
    const uint words[3] = {is_inside && word > 0 ? at[-1] : outside, is_inside ? at[0] : outside,
                           is_inside && 4 * word + 4 < cols ? at[1] : outside};
    uint bytes[12];
#pragma unroll
    for (int k = 0; k < 12; k++) bytes[k] = words[k / 4] >> k % 4 * 8 & 255;
    lines[n] = VAL;
#pragma unroll
    for (int k = 4 - RADIUSX; k <= 4 + RADIUSX; k++) {
      const uint4 four = (uint4)(bytes[k], bytes[k + 1], bytes[k + 2], bytes[k + 3]);
      lines[n] = MORPH_OP(lines[n], four);
    }
  }
#pragma unroll
  for (int n = 0; n < BAND; n++) {
    uint4 best = lines[n];
#pragma unroll
    for (int k = 1; k <= 2 * RADIUSY; k++) best = MORPH_OP(best, lines[n + k]);
    uchar4 result = convert_uchar4(best);
#ifdef OP_GRADIENT
    result = sub_sat(result, ((__global const uchar4*)(matptr + (top + n) * mat_step))[word]);
#endif
    ((__global uchar4*)(dstptr + (top + n) * dst_step))[word] = result;
  }
}
