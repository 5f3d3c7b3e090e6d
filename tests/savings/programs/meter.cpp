// A library between tunesmith's and the loader. It counts the bytes of the driver's buffers, and
// runs out of memory when it is told to.
#include "meter.hpp"

#include <dlfcn.h>

#define NEXT(name) reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))

Meter meter;

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host,
                      cl_int* error) {
  if (!meter.allocates_late && meter.bytes + bytes > meter.limit) {
    if (error) *error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
  }
  const cl_mem buffer = NEXT(clCreateBuffer)(context, flags, bytes, host, error);
  if (buffer) {
    meter.bytes += bytes;
    ++meter.creations;
    const std::lock_guard lock(meter.mutex);
    meter.sizes[buffer] = bytes;
  }
  return buffer;
}

/// The scenes that read `bytes` retain no buffer.
cl_int clReleaseMemObject(cl_mem buffer) {
  {
    const std::lock_guard lock(meter.mutex);
    meter.bytes -= std::exchange(meter.sizes[buffer], 0);
  }
  return NEXT(clReleaseMemObject)(buffer);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool is_blocking,
                            size_t offset, size_t bytes, const void* host, cl_uint count,
                            const cl_event* waits, cl_event* event) {
  if (meter.bytes > meter.limit) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  if (++meter.writes == meter.failing_write) return CL_INVALID_OPERATION;
  const cl_int code = NEXT(clEnqueueWriteBuffer)(queue, buffer, is_blocking, offset, bytes, host,
                                                 count, waits, event);
  if (meter.after_write) meter.after_write(offset, event);
  return code;
}
