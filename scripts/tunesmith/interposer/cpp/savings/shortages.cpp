// When the driver runs out of memory, give back all that we hold, and repeat the call. Some drivers
// allocate a buffer at its first use, so any command may be the one that fails.
#include <tuple>

#include "commands.hpp"
#include "contexts.hpp"

namespace interposer {
namespace {

bool has_freed_memory_after(cl_int code) {
  if (code != CL_MEM_OBJECT_ALLOCATION_FAILURE && code != CL_OUT_OF_RESOURCES &&
      code != CL_OUT_OF_HOST_MEMORY) {
    return false;
  }
  bool has_freed = false;
  for (const auto& context : watched_contexts()) has_freed |= give_back_memory(*context);
  return has_freed;
}

template <auto Function>
struct Repeated {
  static constexpr auto call = [](auto... given) {
    std::tuple arguments(given...);
    auto& last = std::get<sizeof...(given) - 1>(arguments);
    if constexpr (std::is_same_v<decltype(last), cl_int*&>) {
      cl_int code = CL_SUCCESS;
      if (!last) last = &code;
      const auto result = std::apply(Function, arguments);
      return !result && has_freed_memory_after(*last) ? Function(given...) : result;
    } else if constexpr (std::is_same_v<decltype(Function(given...)), cl_int>) {
      const cl_int code = Function(given...);
      return has_freed_memory_after(code) ? Function(given...) : code;
    } else {  // clSVMAlloc gives no reason
      void* const result = Function(given...);
      return !result && has_freed_memory_after(CL_OUT_OF_RESOURCES) ? Function(given...) : result;
    }
  };
};

}  // namespace

void give_way_in_shortages(Hooks& hooks) {
  if (!is_ever_on(&Savings::buffers) && !is_ever_on(&Savings::threads)) return;
  EnqueueFunctions::wrap<Repeated>(hooks);
  FunctionList<clCreateBuffer, clCreateBufferWithProperties, clCreateSubBuffer, clCreateImage,
               clCreateImageWithProperties, clCreateImage2D, clCreateImage3D, clCreatePipe,
               clSVMAlloc, clCreateContext, clCreateContextFromType, clCreateCommandQueue,
               clCreateCommandQueueWithProperties, clCreateKernel,
               clSetKernelArg>::wrap<Repeated>(hooks);
}

}  // namespace interposer
