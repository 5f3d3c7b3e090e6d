__kernel void copy(__global const float4* from, __global float4* to) {
  to[get_global_id(0)] = from[get_global_id(0)];
}

// Eight sums of 16 lanes that wait for no other, 64 times over.
__kernel void multiply_add(__global const float16* from, __global float16* to) {
  const float16 x = from[get_global_id(0)];
  float16 sums[8];
#pragma unroll
  for (int k = 0; k < 8; k++) sums[k] = x + (float)k;
  for (int step = 0; step < 64; step++) {
#pragma unroll
    for (int k = 0; k < 8; k++) sums[k] = mad(sums[k], x, x);
  }
  to[get_global_id(0)] = (sums[0] + sums[1]) + (sums[2] + sums[3]) + (sums[4] + sums[5]) + (sums[6] + sums[7]);
}
