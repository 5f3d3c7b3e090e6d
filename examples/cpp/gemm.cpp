// Multiplies two matrices with the tuned GEMM, and checks the product.
//   g++ -std=c++17 -O2 -I results/include examples/cpp/gemm.cpp -lOpenCL -pthread -o gemm
//   ./gemm [M [N [K]]] [--unknown-device]
#define CL_TARGET_OPENCL_VERSION 120
#include <tunesmith/runtime.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

namespace {

using tunesmith::check;

// A GPU if there is one.
cl_device_id find_device() {
  cl_uint count = 0;
  clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  if (count) check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  for (cl_device_type type :
       {cl_device_type{CL_DEVICE_TYPE_GPU}, cl_device_type{CL_DEVICE_TYPE_ALL}}) {
    for (cl_platform_id platform : platforms) {
      cl_device_id device;
      if (clGetDeviceIDs(platform, type, 1, &device, nullptr) == CL_SUCCESS) return device;
    }
  }
  throw std::runtime_error("OpenCL lists no device; docs/cpp.md shows how to use the embedded one");
}

std::vector<float> random_matrix(std::size_t elements, std::mt19937& random) {
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> matrix(elements);
  for (float& element : matrix) element = uniform(random);
  return matrix;
}

tunesmith::MemoryHandle upload(cl_context context, std::vector<float>& matrix) {
  cl_int code;
  tunesmith::MemoryHandle buffer(clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                                matrix.size() * sizeof(float), matrix.data(),
                                                &code));
  check(code, "clCreateBuffer");
  return buffer;
}

bool is_product(const std::vector<float>& a, const std::vector<float>& b,
                const std::vector<float>& c, std::size_t m, std::size_t n, std::size_t k) {
  const double tolerance = 1e-6 * static_cast<double>(k + 8);
  for (std::size_t row = 0; row < m; ++row) {
    std::vector<double> expected(n);
    for (std::size_t i = 0; i < k; ++i) {
      const double factor = a[row * k + i];
      for (std::size_t column = 0; column < n; ++column)
        expected[column] += factor * b[i * n + column];
    }
    for (std::size_t column = 0; column < n; ++column) {
      if (!(std::fabs(c[row * n + column] - expected[column]) <= tolerance)) return false;
    }
  }
  return true;
}

bool multiply(long long m, long long n, long long k, bool unknown_device) {
  cl_int code;
  const cl_device_id device = find_device();
  const tunesmith::ContextHandle context(
      clCreateContext(nullptr, 1, &device, nullptr, nullptr, &code));
  check(code, "clCreateContext");
  const tunesmith::QueueHandle queue(clCreateCommandQueue(context.get(), device, 0, &code));
  check(code, "clCreateCommandQueue");

  tunesmith::Description description = tunesmith::describe(device);
  tunesmith::RuntimeOptions options;
  if (unknown_device) {
    description.vendor = description.architecture = description.name = "unknown";
    options.pose_as = description;
  }
  tunesmith::Runtime runtime(context.get(), device, queue.get(), options);

  // This throws if no configuration suits the size, so it comes before any allocation.
  const tunesmith::Choice choice =
      runtime.prepare(tunesmith::kernels::gemm, {{"m", m}, {"n", n}, {"k", k}});
  std::printf("device: %s\nlevel: %s\nentry: %u\noptions: %s\n", description.name.c_str(),
              to_string(choice.level), choice.entry, choice.options().c_str());

  std::mt19937 random;
  std::vector<float> a = random_matrix(*choice.count("a"), random);
  std::vector<float> b = random_matrix(*choice.count("b"), random);
  std::vector<float> c(*choice.count("c"), NAN);
  const auto a_buffer = upload(context.get(), a), b_buffer = upload(context.get(), b),
             c_buffer = upload(context.get(), c);

  runtime.launch(tunesmith::kernels::gemm, {{"m", m}, {"n", n}, {"k", k}},
                 {{"a", a_buffer}, {"b", b_buffer}, {"c", c_buffer}});

  check(clEnqueueReadBuffer(queue.get(), c_buffer.get(), CL_TRUE, 0, *choice.bytes("c"), c.data(),
                            0, nullptr, nullptr),
        "clEnqueueReadBuffer");
  return is_product(a, b, c, m, n, k);
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<long long> sizes;
  bool unknown_device = false;
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    if (word == "--unknown-device") {
      unknown_device = true;
    } else if (sizes.size() < 3 && word.find_first_not_of("0123456789") == std::string::npos) {
      sizes.push_back(std::strtoll(argv[i], nullptr, 10));
    } else {
      throw std::runtime_error("usage: gemm [M [N [K]]] [--unknown-device]");
    }
  }
  sizes.resize(3, sizes.empty() ? 512 : +sizes.back());
  const bool right = multiply(sizes[0], sizes[1], sizes[2], unknown_device);
  std::printf("the %lld x %lld x %lld product is %s\n", sizes[0], sizes[1], sizes[2],
              right ? "correct" : "WRONG");
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
