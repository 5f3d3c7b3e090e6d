// A large buffer with CL_MEM_COPY_HOST_PTR is made without that flag, and filled by a staged write.
// Its flags, and those of the objects that inherit them, show what the program asked for.
#include "buffers.hpp"
#include "chain/hooks.hpp"
#include "derived_memory.hpp"
#include "driver_memory.hpp"
#include "per_process.hpp"
#include "tracking/registry.hpp"
#include "transfers.hpp"

namespace interposer {
namespace {

struct Upload {};
constexpr auto uploaded_memories = per_process<Registry<cl_mem, Upload>>;

/// Null if the driver should get the program's own call.
cl_mem create_by_upload(cl_context owner, cl_mem_flags flags, size_t bytes, void* host,
                        cl_int* error) {
  constexpr cl_mem_flags allowed = access_flags & ~(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS);
  if (flags == CL_MEM_COPY_HOST_PTR) return nullptr;  // drivers turn flags of 0 into others
  const auto context =
      host && (flags & ~allowed) == CL_MEM_COPY_HOST_PTR ? watched(owner) : nullptr;
  if (!context || context->devices.size() > 1 || is_in_program_callback()) return nullptr;
  const Savings& savings = *context->savings;
  if (!savings.uploads || !is_worth_staging(savings, bytes) || is_driver_memory(host))
    return nullptr;
  const auto own = own_queue_of(*context);
  const cl_mem buffer = own ? create_buffer_to_overwrite(context, flags & allowed, bytes) : nullptr;
  if (!buffer) return nullptr;
  const bool is_written = [&] {
    const MovedTo driver;
    const cl_command_queue queue = own->get();
    const CallOnQueue call(queue);
    const Transfer transfer = linear_transfer<clEnqueueWriteBuffer>(queue, buffer, 0, bytes, host);
    if (stage(transfer, *context, queue, savings, {true, 0, nullptr, nullptr})) return true;
    // Some drivers return from a blocking write before other queues can see it.
    return !clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, bytes, host, 0, nullptr, nullptr) &&
           !clFinish(queue);
  }();
  if (!is_written) {
    clReleaseMemObject(buffer);
    return nullptr;
  }
  uploaded_memories().add(buffer, std::make_shared<Upload>());
  if (error) *error = CL_SUCCESS;
  return buffer;
}

cl_mem inherit_upload(cl_mem child, cl_mem parent) {
  if (child && uploaded_memories().share(parent))
    uploaded_memories().add(child, std::make_shared<Upload>());
  return child;
}

cl_int get_uploaded_memory_info(cl_mem memory, cl_uint what, size_t room, void* answer,
                                size_t* size) {
  const cl_int code = clGetMemObjectInfo(memory, what, room, answer, size);
  if (code == CL_SUCCESS && answer && what == CL_MEM_FLAGS && uploaded_memories().share(memory)) {
    *static_cast<cl_mem_flags*>(answer) |= CL_MEM_COPY_HOST_PTR;
  }
  return code;
}

}  // namespace

void stage_uploads(Hooks& hooks) {
  if (!is_ever_on(&Savings::uploads)) return;
  hooks.add<clCreateBuffer>([](auto... all) {
    const cl_mem buffer = create_by_upload(all...);
    return buffer ? buffer : clCreateBuffer(all...);
  });
  hooks.add<clCreateBufferWithProperties>(
      [](cl_context owner, const cl_ulong* properties, auto... rest) {
        const cl_mem buffer = properties ? nullptr : create_by_upload(owner, rest...);
        return buffer ? buffer : clCreateBufferWithProperties(owner, properties, rest...);
      });
  follow_derived_memory<inherit_upload>(hooks);
  hooks.add<clGetMemObjectInfo>(get_uploaded_memory_info);
  hooks.add<clRetainMemObject>([](cl_mem memory) {
    uploaded_memories().add_reference(memory);
    return clRetainMemObject(memory);
  });
  hooks.add<clReleaseMemObject>([](cl_mem memory) {
    uploaded_memories().drop_reference(memory);
    return clReleaseMemObject(memory);
  });
}

}  // namespace interposer
