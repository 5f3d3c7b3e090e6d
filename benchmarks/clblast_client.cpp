// Reads lines of `family parameter value`, gives them to CLBlast, and checks Dot and Axpy.
// The inputs are small integers, so the answers are exact.
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast.h>

#include <cstdlib>
#include <iostream>
#include <map>
#include <vector>

namespace {

using Parameters = std::unordered_map<std::string, std::size_t>;
constexpr std::size_t n = 1 << 17;

void require(bool holds, const std::string& what) {
  std::cout << what << (holds ? ": ok\n" : ": FAILED\n");
  if (!holds) std::exit(1);
}

bool ok(clblast::StatusCode status) { return status == clblast::StatusCode::kSuccess; }

}  // namespace

int main() {
  cl_platform_id platform;
  cl_device_id device;
  require(clGetPlatformIDs(1, &platform, nullptr) == CL_SUCCESS &&
              clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) == CL_SUCCESS,
          "the first OpenCL device");

  std::map<std::string, Parameters> families;
  std::string family, name;
  for (std::size_t value; std::cin >> family >> name >> value;) families[family][name] = value;
  for (const auto& [kernel, wanted] : families) {
    const auto precision = clblast::Precision::kSingle;
    Parameters used;
    std::string words = "OverrideParameters " + kernel;
    for (const auto& [key, value] : wanted) words += ' ' + key + '=' + std::to_string(value);
    require(ok(clblast::OverrideParameters(device, kernel, precision, wanted)) &&
                ok(clblast::RetrieveParameters(device, kernel, precision, used)) && used == wanted,
            words);
  }

  std::vector<float> x(n), y(n), sum(n), result(n);
  float dot = 0;
  for (std::size_t i = 0; i < n; ++i) {
    x[i] = static_cast<float>(i * i % 13) - 6;
    y[i] = static_cast<float>(i % 7) - 2;
    dot += x[i] * y[i];
    sum[i] = 3 * x[i] + y[i];
  }
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  const auto upload = [&](std::vector<float>& host) {
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, n * 4, host.data(), nullptr);
  };
  const auto download = [&](cl_mem from) {
    return !clEnqueueReadBuffer(queue, from, CL_TRUE, 0, n * 4, result.data(), 0, nullptr, nullptr);
  };
  const cl_mem on_x = upload(x), on_y = upload(y), on_dot = upload(result);

  require(ok(clblast::Dot<float>(n, on_dot, 0, on_x, 0, 1, on_y, 0, 1, &queue)) &&
              download(on_dot) && result[0] == dot,
          "Dot");
  require(ok(clblast::Axpy<float>(n, 3, on_x, 0, 1, on_y, 0, 1, &queue)) && download(on_y) &&
              result == sum,
          "Axpy");
}
