// A short client of CLBlast: one call each of a few routines. It prints a sum of the results.
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast.h>

#include <cstdio>
#include <numeric>
#include <vector>

int main() {
  using namespace clblast;
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, nullptr);
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr)) return 1;
  const cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  constexpr size_t n = 512;
  std::vector<float> host(n * n);
  for (size_t i = 0; i < host.size(); ++i) host[i] = static_cast<float>(i % 5) - 1;
  const auto upload = [&] {
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, n * n * 4, host.data(), nullptr);
  };
  const cl_mem a = upload(), b = upload(), c = upload();
  const auto rows = Layout::kRowMajor;
  const auto plain = Transpose::kNo;
  for (const StatusCode status :
       {Gemm(rows, plain, plain, n, n, n, 1.f, a, 0, n, b, 0, n, 0.f, c, 0, n, &queue),
        Gemv(rows, plain, n, n, 1.f, a, 0, n, b, 0, 1, 1.f, c, 0, 1, &queue),
        Axpy(n * n, 2.f, a, 0, 1, c, 0, 1, &queue),
        Dot<float>(n, c, 0, a, 0, 1, b, 0, 1, &queue)}) {
    if (status != StatusCode::kSuccess) return 1;
  }
  clEnqueueReadBuffer(queue, c, CL_TRUE, 0, n * n * 4, host.data(), 0, nullptr, nullptr);
  std::printf("output %.0f\n", std::accumulate(host.begin(), host.end(), 0.0));
}
