#define SIDE 128
#define INPUTS 3
#define OUTPUTS 64
#include "convolution.h"

__kernel void r_64_16_16_2_8_16_4_4_3_3_3(
    __global float* data0_67108864, __global float* data1_3145728, __global float* data2_1728) {
  CONVOLVE(data0_67108864, data1_3145728, data2_1728);
}
