// Device time comes from events, so every queue gets profiling. The program cannot see that.
#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "handlers.hpp"

namespace interposer {
namespace {

using QueueProperties = std::vector<cl_ulong>;  // as the program gave them

/// Those that asked for no profiling. Events outlive their queue's release, so a queue is known
/// until a new one has its address.
class UnprofiledQueues {
 public:
  static cl_command_queue note(cl_command_queue queue, std::optional<QueueProperties> properties) {
    const std::lock_guard lock(mutex_);
    if (queue) all()[queue] = std::move(properties);
    return queue;
  }

  static std::optional<QueueProperties> find(cl_command_queue queue) {
    const std::lock_guard lock(mutex_);
    const auto found = all().find(queue);
    return found == all().end() ? std::nullopt : found->second;
  }

 private:
  using Map = std::map<cl_command_queue, std::optional<QueueProperties>>;
  static Map& all() {
    static Map& only = *new Map;
    return only;
  }

  static inline std::mutex mutex_;
};

cl_command_queue create_queue(cl_context context, cl_device_id device, cl_ulong flags,
                              cl_int* error) {
  const auto queue =
      clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, error);
  if (flags & CL_QUEUE_PROFILING_ENABLE) return UnprofiledQueues::note(queue, std::nullopt);
  return UnprofiledQueues::note(queue, QueueProperties());
}

cl_command_queue create_queue_with(cl_context context, cl_device_id device, const cl_ulong* given,
                                   cl_int* error) {
  QueueProperties own, amended;
  cl_ulong flags = 0;
  for (const cl_ulong* pair = given; pair && pair[0]; pair += 2) {
    own.insert(own.end(), pair, pair + 2);
    if (pair[0] == CL_QUEUE_PROPERTIES) {
      flags = pair[1];
    } else {
      amended.insert(amended.end(), pair, pair + 2);
    }
  }
  if (flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) {
    const auto queue = clCreateCommandQueueWithProperties(context, device, given, error);
    return UnprofiledQueues::note(queue, std::nullopt);
  }
  if (given) own.push_back(0);
  amended.insert(amended.end(), {CL_QUEUE_PROPERTIES, flags | CL_QUEUE_PROFILING_ENABLE, 0});
  const auto queue = clCreateCommandQueueWithProperties(context, device, amended.data(), error);
  return UnprofiledQueues::note(queue, own);
}

cl_int get_queue_info(cl_command_queue queue, cl_uint what, size_t room, void* answer,
                      size_t* size) {
  const auto own = UnprofiledQueues::find(queue);
  if (own && what == CL_QUEUE_PROPERTIES_ARRAY) {
    const size_t bytes = own->size() * sizeof(cl_ulong);
    if (const cl_int code = clGetCommandQueueInfo(queue, what, 0, nullptr, nullptr)) return code;
    if (answer && room < bytes) return CL_INVALID_VALUE;
    if (answer) std::copy(own->begin(), own->end(), static_cast<cl_ulong*>(answer));
    if (size) *size = bytes;
    return CL_SUCCESS;
  }
  const cl_int code = clGetCommandQueueInfo(queue, what, room, answer, size);
  if (own && code == CL_SUCCESS && what == CL_QUEUE_PROPERTIES && answer) {
    *static_cast<cl_ulong*>(answer) &= ~cl_ulong{CL_QUEUE_PROFILING_ENABLE};
  }
  return code;
}

cl_int get_profiling_info(cl_event event, cl_uint what, size_t room, void* answer, size_t* size) {
  cl_command_queue queue = nullptr;
  clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, nullptr);
  if (UnprofiledQueues::find(queue)) return CL_PROFILING_INFO_NOT_AVAILABLE;
  return clGetEventProfilingInfo(event, what, room, answer, size);
}

}  // namespace

void profile_queues(Hooks& hooks) {
  hooks.add<clCreateCommandQueue>(create_queue);
  hooks.add<clCreateCommandQueueWithProperties>(create_queue_with);
  hooks.add<clGetCommandQueueInfo>(get_queue_info);
  hooks.add<clGetEventProfilingInfo>(get_profiling_info);
}

}  // namespace interposer
