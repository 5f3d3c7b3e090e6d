// A library that uses OpenCL while it is initialised, before any initialiser of a preloaded one.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <cstdio>

[[gnu::constructor]] static void count_platforms() {
  cl_platform_id platform;
  cl_uint count = 0;
  clGetPlatformIDs(1, &platform, &count);
  char name[256] = {};
  if (count) clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof name, name, nullptr);
  printf("%u platforms %s\n", count, name);
  if (count == 0) return;
  cl_device_id device;
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  const auto context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  const auto queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
  printf("finished with %d\n", clFinish(queue));
}
