#define SIDE 32
#define INPUTS 128
#define OUTPUTS 256
#include "convolution.h"

__kernel void r_64_64_2_16_8_4_4_128_3_3(
    __global float* data0_16777216, __global float* data1_8388608, __global float* data2_294912) {
  CONVOLVE(data0_16777216, data1_8388608, data2_294912);
}
