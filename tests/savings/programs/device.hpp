// The first device, with a kernel that takes a while.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <unistd.h>

#include <cstdio>
#include <vector>

#define REQUIRE(condition) require(condition, #condition, __LINE__)
#define OK(call) require((call) == CL_SUCCESS, #call, __LINE__)

inline void require(bool holds, const char* text, int line) {
  if (holds) return;
  std::fprintf(stderr, "line %d: %s\n", line, text);
  _exit(1);
}

using Bytes = std::vector<unsigned char>;

template <class T, class Query, class Object>
T info(Query query, Object object, cl_uint what) {
  T value{};
  OK(query(object, what, sizeof value, &value, nullptr));
  return value;
}

inline cl_device_id first_device() {
  static const cl_device_id device = [] {
    cl_platform_id platform;
    cl_device_id first;
    OK(clGetPlatformIDs(1, &platform, nullptr));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &first, nullptr));
    return first;
  }();
  return device;
}

inline cl_context new_context() {
  const cl_device_id device = first_device();
  return clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
}

inline cl_program stirring_program(cl_context context) {
  const char* source = R"(
    kernel void stir(global uchar* bytes, uint rounds) {
      uint x = bytes[get_global_id(0)];
      for (uint i = 0; i < rounds; ++i) x = (x ^ x >> 7) * 1664525 + 1013904223;
      bytes[get_global_id(0)] = x >> 16 | 1;
    })";
  const cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  OK(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  return program;
}

inline cl_int stir(cl_command_queue queue, cl_kernel kernel, cl_mem buffer, size_t bytes,
                   cl_uint rounds, cl_uint count, const cl_event* waits, cl_event* event) {
  OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  OK(clSetKernelArg(kernel, 1, sizeof rounds, &rounds));
  return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &bytes, nullptr, count, waits, event);
}
