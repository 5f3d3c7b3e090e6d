// A 9 x 9 blur of pixels of three bytes. The original has one row of work-groups, each of which
// walks down the image. Here each makes a band of 8 rows, and a work-item four bytes of each row.
#define BAND 8
#define HALO 3  // words on either side of a work-group's own

inline int mirrored(int at, int length) { return min(max(at, -at), 2 * (length - 1) - at); }

inline uint word_at(__global const uchar* row, int word, int width) {
  if (word >= 0 && 4 * word < 3 * width) return ((__global const uint*)row)[word];
  uint bytes = 0;
  for (int n = 0; n < 4; n++) {
    const int byte = min(4 * word + n, 3 * width + 11) + 12;
    bytes |= (uint)row[3 * mirrored(byte / 3 - 4, width) + byte % 3] << 8 * n;
  }
  return bytes;
}

__kernel void sep_filter(__global uchar* Src, int src_step, int srcOffsetX, int srcOffsetY,
                         int height, int width, __global uchar* Dst, int dst_step, int dst_offset,
                         int dst_rows, int dst_cols, float delta) {
  __local uint2 columns[BAND][128];  // sums of 16 bits: those of bytes 0 and 2, then of 1 and 3
  const int item = get_local_id(0), top = get_group_id(1) * BAND;
  const int word = get_group_id(0) * (128 - 2 * HALO) + item - HALO;
  uint2 rows[BAND + 8];
#pragma unroll
  for (int y = 0; y < BAND + 8; y++) {
    const uint bytes = word_at(Src + mirrored(top + y - 4, height) * src_step, word, width);
    rows[y] = (uint2)(bytes, bytes >> 8) & 0x00FF00FF;
  }
#pragma unroll
  for (int y = 0; y < BAND; y++) {
    uint2 sum = 0;
#pragma unroll
    for (int k = 0; k < 9; k++) sum += rows[y + k] * (uint)mat_kernelY[k];
    columns[y][item] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  if (item < HALO || item >= 128 - HALO || 4 * word >= 3 * width) return;
  for (int y = 0; y < BAND; y++) {
    uint bytes = 0;
#pragma unroll
    for (int n = 0; n < 4; n++) {
      int sum = (int)delta + (1 << 15);
#pragma unroll
      for (int k = 0; k < 9; k++) {
        const int at = n + 3 * k;
        const uint2 pair = columns[y][item - HALO + at / 4];
        sum += (int)((at % 2 ? pair.y : pair.x) >> at % 4 / 2 * 16 & 0xFFFF) * mat_kernelX[k];
      }
      bytes |= (uint)clamp(sum >> 16, 0, 255) << 8 * n;
    }
    ((__global uint*)(Dst + (top + y) * dst_step))[word] = bytes;
  }
}
