// Prints the nanoseconds that a launch takes on the host, with the calls that the C++ bindings make
// around it: when nothing changes between launches, and when a scalar does. The kernel's groups are
// needlessly small, so that tuning finds something to change.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

int main() {
  const char* source = R"(
    kernel void sums(global const float* a, global const float* b, global float* c, int n,
                     int step) {
      int i = get_global_id(0);
      c[i] = step;
      for (int k = 0; k < n; k++) c[i] += a[k] * b[i + k];
    })";
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, nullptr);
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr)) return 1;
  char name[256] = {};
  clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name - 1, name, nullptr);
  std::puts(name);
  const cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  const cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  const cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  clBuildProgram(program, 1, &device, "", nullptr, nullptr);
  const cl_kernel kernel = clCreateKernel(program, "sums", nullptr);
  const size_t global = 2048, local = 2;
  const int n = 32, batch = 100;
  std::vector<float> ones(global + n, 1);
  cl_mem buffers[3];
  for (cl_mem& each : buffers) {
    each = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, ones.size() * 4, ones.data(), nullptr);
  }
  for (const bool changes : {false, true}) {
    std::vector<double> times;
    for (int round = 0; round < 100; ++round) {
      // The device waits meanwhile, or its threads would compete with this one.
      const cl_event gate = clCreateUserEvent(context, nullptr);
      clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr);
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < batch; ++i) {
        const int step = changes ? i : 0;
        for (cl_uint k = 0; k < 3; ++k) clSetKernelArg(kernel, k, sizeof(cl_mem), &buffers[k]);
        clSetKernelArg(kernel, 3, sizeof n, &n);
        clSetKernelArg(kernel, 4, sizeof step, &step);
        clRetainCommandQueue(queue);
        if (clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, &local, 0, nullptr, nullptr))
          return 1;
        clReleaseCommandQueue(queue);
      }
      const std::chrono::duration<double, std::nano> took =
          std::chrono::steady_clock::now() - start;
      times.push_back(took.count() / batch);
      clSetUserEventStatus(gate, CL_COMPLETE);
      clFinish(queue);
      clReleaseEvent(gate);
    }
    std::sort(times.begin(), times.end());
    std::printf("%.0f\n", times[times.size() / 2]);
  }
}
