// A library between tunesmith's and the loader. It prints how many arguments the driver was given.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdio>

namespace {

struct Count {
  int calls = 0;
  ~Count() { std::printf("arguments %d\n", calls); }
} count;

}  // namespace

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  ++count.calls;
  const auto next = reinterpret_cast<decltype(&clSetKernelArg)>(dlsym(RTLD_NEXT, "clSetKernelArg"));
  return next(kernel, index, size, value);
}
