#define SIDE 64
#define INPUTS 64
#define OUTPUTS 128
#include "convolution.h"

__kernel void r_64_32_8_8_16_4_4_64_3_3(
    __global float* data0_33554432, __global float* data1_16777216, __global float* data2_73728) {
  CONVOLVE(data0_33554432, data1_16777216, data2_73728);
}
