// The median of 5 x 5 bytes, one bit at a time: each bit of the median is the majority's.
//
// A work-item makes 4 pixels in each of 8 rows that lie far apart. A word holds one bit of each of
// those 32, so every operation serves them all.

// Word n gets bit n of each byte of all eight words. Doing it again undoes it.
inline void transpose(uint* words) {
#pragma unroll
  for (int n = 0; n < 24; n++) {
    const int step = 1 << n / 8, low = n % 8;
    if (low & step) continue;
    const uint mask = step == 1 ? 0x55555555 : step == 2 ? 0x33333333 : 0x0F0F0F0F;
    const uint swapped = (words[low] >> step ^ words[low + step]) & mask;
    words[low] ^= swapped << step;
    words[low + step] ^= swapped;
  }
}

// Returns the lowest bit of the sum of `count` bits, and leaves the carries at their start.
inline uint add_up(uint* bits, int count) {
  uint sum = count % 2 ? bits[count - 1] : 0;
#pragma unroll
  for (int n = 0; n < 12; n++) {
    if (n >= count / 2) continue;
    const uint a = bits[2 * n], b = bits[2 * n + 1];
    bits[n] = (a & b) | (sum & (a | b));
    sum ^= a ^ b;
  }
  return sum;
}

__kernel void medianFilter5(__global const uchar* srcptr, int src_step, int src_offset,
                            __global uchar* dstptr, int dst_step, int dst_offset, int dst_rows,
                            int dst_cols) {
  const int word = get_global_id(0), y = get_global_id(1), apart = dst_rows / 8;
  if (4 * word >= dst_cols || y >= apart) return;
  uint left[5][8], right[5][8];  // of the pixels from x - 2 and from x + 2 on
#pragma unroll
  for (int dy = 0; dy < 5; dy++) {
#pragma unroll
    for (int n = 0; n < 8; n++) {
      const int row = clamp(y + n * apart + dy - 2, 0, dst_rows - 1);
      __global const uint* at = (__global const uint*)(srcptr + row * src_step) + word;
      const uint own = at[0];
      const uint before = word > 0 ? at[-1] : (own & 255) * 0x01010101;
      const uint after = 4 * word + 4 < dst_cols ? at[1] : (own >> 24) * 0x01010101;
      left[dy][n] = before >> 16 | own << 16;
      right[dy][n] = own >> 16 | after << 16;
    }
    transpose(left[dy]);
    transpose(right[dy]);
  }

  // A pixel that has once differed from the median keeps its vote.
  uint votes[25] = {0}, decided[25] = {0}, median[8];
#pragma unroll
  for (int bit = 7; bit >= 0; bit--) {
    uint bits[25];
#pragma unroll
    for (int n = 0; n < 25; n++) {
      const uint own = (uint)(upsample(right[n / 5][bit], left[n / 5][bit]) >> n % 5 * 8);
      bits[n] = votes[n] = bitselect(own, votes[n], decided[n]);
    }
    const uint ones = add_up(bits, 25), twos = add_up(bits, 12);
    const uint fours = add_up(bits, 6), eights = add_up(bits, 3);
    median[bit] = bits[0] | (eights & fours & (twos | ones));  // 13 or more
#pragma unroll
    for (int n = 0; n < 25; n++) decided[n] |= votes[n] ^ median[bit];
  }
  transpose(median);
#pragma unroll
  for (int n = 0; n < 8; n++) ((__global uint*)(dstptr + (y + n * apart) * dst_step))[word] = median[n];
}
