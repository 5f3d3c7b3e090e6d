// Builds a few small kernels and launches each once, so that start-up is nearly all of its time.
// It prints the milliseconds from its first build to its end, without the driver's noisy start.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

int main() {
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, nullptr);
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr)) return 1;
  const cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  const cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  const size_t global = 2048;
  const int n = 256;
  std::vector<int> host(global + n);
  for (size_t i = 0; i < host.size(); ++i) host[i] = static_cast<int>(i * i % 13);
  cl_mem buffers[2];
  for (cl_mem& each : buffers) {
    each = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, host.size() * 4, host.data(), nullptr);
  }
  const auto start = std::chrono::steady_clock::now();
  for (const std::string factor : {"2", "3", "5"}) {
    const std::string source = "kernel void sums" + factor +
                               R"((global int* a, global int* c, int n) {
      for (int k = 0; k < n; k++) c[get_global_id(0)] += a[get_global_id(0) + k] * )" +
                               factor + ";}";
    const char* text = source.c_str();
    const cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
    clBuildProgram(program, 1, &device, "", nullptr, nullptr);
    const cl_kernel kernel = clCreateKernel(program, ("sums" + factor).c_str(), nullptr);
    for (cl_uint k = 0; k < 2; ++k) clSetKernelArg(kernel, k, sizeof(cl_mem), &buffers[k]);
    clSetKernelArg(kernel, 2, sizeof n, &n);
    if (clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, nullptr, 0, nullptr, nullptr))
      return 1;
  }
  clFinish(queue);
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
  std::printf("%.3f\n", took.count());
}
