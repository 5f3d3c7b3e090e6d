// A 3 x 3 convolution and ReLU, of square images with SIDE pixels and INPUTS and OUTPUTS channels.
//
// A work-group of 256 makes 32 x 8 pixels of 64 channels, and each work-item 4 x 2 pixels of 8. The
// inputs pass through local memory, CHUNK channels at a time. Each sum keeps the original's order.
#define PITCH 36         // of the tile, which has a border of one pixel
#define WEIGHT_PITCH 68  // more than 64, to spread the stores over the banks
#define TILE_FLOATS (CHUNK * 10 * PITCH)
#define WEIGHT_FLOATS (CHUNK * 9 * WEIGHT_PITCH)

#define CONVOLVE(out, in, filters)                                    \
  __local float tile[TILE_FLOATS] __attribute__((aligned(16)));       \
  __local float weights[WEIGHT_FLOATS] __attribute__((aligned(16)));  \
  convolve(out, in, filters, tile, weights)

inline void convolve(__global float* restrict out, __global const float* restrict in,
                     __global const float* restrict filters, __local float* tile,
                     __local float* weights) {
  const int item = get_local_id(0), group = get_group_id(0);
  const int left = group % (SIDE / 32) * 32, top = group / (SIDE / 32) * 8;
  const int x = item % 8 * 4, y = item / 8 % 4 * 2, channel = item / 32 * 8;
  in += get_group_id(2) * INPUTS * SIDE * SIDE;
  filters += get_group_id(1) * 64 * INPUTS * 9;
  float sums[8][2][4] = {{{0}}};

  for (int first = 0; first < INPUTS; first += CHUNK) {
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int base = 0; base < 10 * PITCH; base += 256) {
      const int n = base + item, row = top + n / PITCH - 1, column = left + n % PITCH - 1;
      const bool is_inside = row >= 0 && row < SIDE && column >= 0 && column < SIDE;
      if (n >= 10 * PITCH) break;
#pragma unroll
      for (int c = 0; c < CHUNK; c++) {
        tile[c * 10 * PITCH + n] = is_inside ? in[((first + c) * SIDE + row) * SIDE + column] : 0;
      }
    }
#pragma unroll
    for (int base = 0; base < CHUNK * 9; base += 4) {
      const int tap = base + item % 4, own = item / 4;
      if (tap < CHUNK * 9) weights[tap * WEIGHT_PITCH + own] = filters[(own * INPUTS + first) * 9 + tap];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll 1
    for (int c = 0; c < CHUNK; c++) {
      float pixels[4][6];
#pragma unroll
      for (int row = 0; row < 4; row++) {
        __local const float* from = tile + (c * 10 + y + row) * PITCH + x;
        const float4 four = *(__local const float4*)from;
        const float2 two = *(__local const float2*)(from + 4);
        pixels[row][0] = four.x, pixels[row][1] = four.y, pixels[row][2] = four.z;
        pixels[row][3] = four.w, pixels[row][4] = two.x, pixels[row][5] = two.y;
      }
#pragma unroll
      for (int tap = 0; tap < 9; tap++) {
        __local const float4* from = (__local float4*)(weights + (c * 9 + tap) * WEIGHT_PITCH + channel);
        const float4 low = from[0], high = from[1];
        const float weight[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
        for (int n = 0; n < 64; n++) {
          const int own = n / 8, row = n / 4 % 2, column = n % 4;
          sums[own][row][column] += pixels[row + tap / 3][column + tap % 3] * weight[own];
        }
      }
    }
  }

  out += (get_group_id(2) * OUTPUTS + get_group_id(1) * 64 + channel) * SIDE * SIDE;
#pragma unroll
  for (int n = 0; n < 16; n++) {
    const float* sum = sums[n / 2][n % 2];
    const float4 four = (float4)(sum[0], sum[1], sum[2], sum[3]);
    *(__global float4*)(out + (n / 2 * SIDE + top + y + n % 2) * SIDE + left + x) =
        select((float4)0, four, four > 0);
  }
}
