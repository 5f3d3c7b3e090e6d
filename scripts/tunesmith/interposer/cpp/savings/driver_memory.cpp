#include "driver_memory.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "chain/hooks.hpp"
#include "per_process.hpp"
#include "settings.hpp"

namespace interposer {
namespace {

struct DriverRanges {
  struct Range {
    size_t bytes = 0, count = 0;
  };

  std::mutex mutex;
  std::map<std::uintptr_t, Range> by_start;
};

void* note_driver_memory(void* start, size_t bytes) {
  if (!start) return nullptr;
  DriverRanges& it = per_process<DriverRanges>();
  const std::lock_guard lock(it.mutex);
  auto& range = it.by_start[reinterpret_cast<std::uintptr_t>(start)];
  range = {std::max(range.bytes, bytes), range.count + 1};
  return start;
}

void forget_driver_memory(const void* start) {
  DriverRanges& it = per_process<DriverRanges>();
  const std::lock_guard lock(it.mutex);
  const auto found = it.by_start.find(reinterpret_cast<std::uintptr_t>(start));
  if (found != it.by_start.end() && --found->second.count == 0) it.by_start.erase(found);
}

}  // namespace

bool is_driver_memory(const void* address) {
  DriverRanges& it = per_process<DriverRanges>();
  const std::lock_guard lock(it.mutex);
  const auto place = reinterpret_cast<std::uintptr_t>(address);
  const auto after = it.by_start.upper_bound(place);
  return after != it.by_start.begin() &&
         place - std::prev(after)->first < std::prev(after)->second.bytes;
}

void watch_driver_memory(Hooks& hooks) {
  if (!is_ever_on(&Savings::threads)) return;
  hooks.add<clEnqueueMapBuffer>([](auto queue, cl_mem buffer, cl_bool is_blocking, cl_ulong flags,
                                   size_t offset, size_t bytes, auto... rest) {
    return note_driver_memory(
        clEnqueueMapBuffer(queue, buffer, is_blocking, flags, offset, bytes, rest...), bytes);
  });
  hooks.add<clEnqueueUnmapMemObject>([](auto queue, cl_mem buffer, void* start, auto... rest) {
    const cl_int code = clEnqueueUnmapMemObject(queue, buffer, start, rest...);
    if (code == CL_SUCCESS) forget_driver_memory(start);
    return code;
  });
  hooks.add<clSVMAlloc>([](cl_context context, cl_ulong flags, size_t bytes, cl_uint alignment) {
    return note_driver_memory(clSVMAlloc(context, flags, bytes, alignment), bytes);
  });
  hooks.add<clSVMFree>([](cl_context context, void* start) {
    forget_driver_memory(start);
    clSVMFree(context, start);
  });
}

}  // namespace interposer
