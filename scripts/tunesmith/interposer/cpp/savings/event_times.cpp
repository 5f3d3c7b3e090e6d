#include "event_times.hpp"

#include <array>

#include "chain/hooks.hpp"
#include "per_process.hpp"
#include "settings.hpp"
#include "tracking/registry.hpp"

namespace interposer {
namespace {

/// When a command was queued, submitted and started. The names of the three are consecutive.
using EarlyTimes = std::array<cl_ulong, 3>;
constexpr auto backdated_events = per_process<Registry<cl_event, EarlyTimes>>;

cl_int get_backdated_time(cl_event event, cl_uint what, size_t room, void* answer, size_t* size) {
  const cl_int code = clGetEventProfilingInfo(event, what, room, answer, size);
  if (code || !answer || what > CL_PROFILING_COMMAND_START) return code;
  if (const auto times = backdated_events().share(event)) {
    *static_cast<cl_ulong*>(answer) = (*times)[what - CL_PROFILING_COMMAND_QUEUED];
  }
  return code;
}

}  // namespace

void backdate(cl_event last, cl_event first) {
  EarlyTimes times;
  for (cl_uint i = 0; i < times.size(); ++i) {
    const cl_uint what = CL_PROFILING_COMMAND_QUEUED + i;
    if (clGetEventProfilingInfo(first, what, sizeof times[i], &times[i], nullptr)) return;
  }
  backdated_events().add(last, std::make_shared<EarlyTimes>(times));
}

void backdate_events(Hooks& hooks) {
  if (!is_ever_on(&Savings::threads)) return;
  hooks.add<clGetEventProfilingInfo>(get_backdated_time);
  hooks.add<clRetainEvent>([](cl_event event) {
    backdated_events().add_reference(event);
    return clRetainEvent(event);
  });
  hooks.add<clReleaseEvent>([](cl_event event) {
    backdated_events().drop_reference(event);
    return clReleaseEvent(event);
  });
}

}  // namespace interposer
