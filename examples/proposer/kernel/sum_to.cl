__kernel void sum_to(__global const uchar* limits, __global uint* sums) {
  const int i = get_global_id(0);
  uint sum = 0;
  for (uint k = 0; k < 256; k++) sum += k < limits[i] ? k : 0;
  sums[i] = sum;
}
