// Device time comes from events, so every queue gets profiling. Its properties do not show that.
#include <vector>

#include "chain/hooks.hpp"
#include "tracking/registry.hpp"
#include "pending.hpp"

namespace interposer {
namespace {

struct UnprofiledQueue {
  std::vector<cl_ulong> properties;  // as the program gave them
};

using UnprofiledQueues = Registry<cl_command_queue, UnprofiledQueue>;

cl_command_queue create_queue(cl_context context, cl_device_id device, cl_ulong flags,
                              cl_int* error) {
  const auto queue =
      clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, error);
  if (queue && !(flags & CL_QUEUE_PROFILING_ENABLE)) {
    UnprofiledQueues::instance().add(queue, std::make_shared<UnprofiledQueue>());
  }
  return queue;
}

cl_command_queue create_queue_with(cl_context context, cl_device_id device, const cl_ulong* given,
                                   cl_int* error) {
  const auto state = std::make_shared<UnprofiledQueue>();
  std::vector<cl_ulong> amended;
  cl_ulong flags = 0;
  for (const cl_ulong* pair = given; pair && pair[0]; pair += 2) {
    state->properties.insert(state->properties.end(), pair, pair + 2);
    if (pair[0] == CL_QUEUE_PROPERTIES) {
      flags = pair[1];
    } else {
      amended.insert(amended.end(), pair, pair + 2);
    }
  }
  if (flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) {
    return clCreateCommandQueueWithProperties(context, device, given, error);
  }
  if (given) state->properties.push_back(0);
  amended.insert(amended.end(), {CL_QUEUE_PROPERTIES, flags | CL_QUEUE_PROFILING_ENABLE, 0});
  const auto queue = clCreateCommandQueueWithProperties(context, device, amended.data(), error);
  if (queue) UnprofiledQueues::instance().add(queue, state);
  return queue;
}

cl_int get_queue_info(cl_command_queue queue, cl_uint what, size_t room, void* answer,
                      size_t* size) {
  const UnprofiledQueue* const state = UnprofiledQueues::instance().find(queue);
  if (state && what == CL_QUEUE_PROPERTIES_ARRAY) {
    const size_t bytes = state->properties.size() * sizeof(cl_ulong);
    if (const cl_int code = clGetCommandQueueInfo(queue, what, 0, nullptr, nullptr)) return code;
    if (answer && room < bytes) return CL_INVALID_VALUE;
    if (answer)
      std::copy(state->properties.begin(), state->properties.end(), static_cast<cl_ulong*>(answer));
    if (size) *size = bytes;
    return CL_SUCCESS;
  }
  const cl_int code = clGetCommandQueueInfo(queue, what, room, answer, size);
  if (state && code == CL_SUCCESS && what == CL_QUEUE_PROPERTIES && answer) {
    *static_cast<cl_ulong*>(answer) &= ~cl_ulong{CL_QUEUE_PROFILING_ENABLE};
  }
  return code;
}

cl_int release_queue(cl_command_queue queue) {
  collect_finished();
  return UnprofiledQueues::release<clReleaseCommandQueue>(queue);
}

}  // namespace

void profile_queues(Hooks& hooks) {
  hooks.add<clCreateCommandQueue>(create_queue);
  hooks.add<clCreateCommandQueueWithProperties>(create_queue_with);
  hooks.add<clGetCommandQueueInfo>(get_queue_info);
  hooks.add<clRetainCommandQueue>(UnprofiledQueues::retain<clRetainCommandQueue>);
  hooks.add<clReleaseCommandQueue>(release_queue);
}

}  // namespace interposer
