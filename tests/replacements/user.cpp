// Scales infinities on the named platform: as tuned, by another factor, and at another size.
#define CL_TARGET_OPENCL_VERSION 120
#include <tuned/runtime.hpp>

#include <cmath>
#include <cstdio>

static cl_device_id device_on(const std::string& wanted) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  clGetPlatformIDs(16, platforms, &count);
  cl_device_id device = nullptr;
  for (cl_uint i = 0; i < count && !device; ++i) {
    char name[256] = "";
    clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, nullptr);
    if (name == wanted) clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  }
  return device;
}

int main(int, char** argv) {
  const cl_device_id device = device_on(argv[1]);
  const cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  const cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  tuned::Runtime runtime(context, device, queue);
  for (auto [n, by] : {std::pair{256, 3.0f}, {256, 5.0f}, {512, 3.0f}}) {
    std::vector<float> host(n, INFINITY);
    const auto upload = [&] {
      return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4 * host.size(), host.data(), nullptr);
    };
    const cl_mem x = upload(), y = upload();
    runtime.launch(tuned::kernels::scale, {{"n", n}}, {{"x", x}, {"y", y}, {"by", by}});
    clEnqueueReadBuffer(queue, y, CL_TRUE, 0, 4, host.data(), 0, nullptr, nullptr);
    std::printf("%.1f\n", host[0]);
  }
}
