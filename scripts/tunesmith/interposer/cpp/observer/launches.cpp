// Time the launches of each kernel, by their grid and by the tuned entry that served them.
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "clock.hpp"
#include "handlers.hpp"
#include "launch_hooks.hpp"
#include "pending.hpp"
#include "served_entry.hpp"

namespace interposer {
namespace {

/// Null once all slots are taken.
Counters* counters_for(const LaunchCall& call, ServedEntry entry, ProcessFiles& files) {
  using Key = std::tuple<std::string, std::vector<size_t>, std::string_view, std::uint32_t>;
  constexpr std::size_t most_grids = 8192;  // later ones are counted together
  static std::mutex mutex;
  static auto& slots = *new std::map<Key, std::size_t>;

  Key key{tunesmith::detail::info_text(clGetKernelInfo, call.kernel, CL_KERNEL_FUNCTION_NAME),
          {call.global, call.global + call.dimensions},
          entry.kernel,
          entry.number};
  auto& [name, grid, tuned_kernel, number] = key;
  const std::lock_guard lock(mutex);
  if (slots.size() >= most_grids && !slots.count(key)) grid.clear();
  if (const auto found = slots.find(key); found != slots.end()) {
    return &files.counters(found->second);
  }
  const auto slot = files.take_slot();
  if (!slot) return nullptr;
  JsonObject line;
  line.text("line", "launches").number("slot", *slot).text("kernel", name);
  line.json("grid", json_numbers(grid)).number("began", host_nanoseconds());
  if (!tuned_kernel.empty()) {
    line.json("entry", '[' + json_text(tuned_kernel) + ',' + std::to_string(number) + ']');
  }
  files.append(line);
  slots.emplace(key, *slot);
  return &files.counters(*slot);
}

/// The device has a clock of its own. The moment of enqueueing is known on both.
void note_end(cl_event event, std::int64_t enqueued, Counters& counters) {
  const cl_ulong duration = duration_of(event);
  if (!duration) return;
  counters.add_time(duration);
  const auto delay = static_cast<std::int64_t>(timestamp(event, CL_PROFILING_COMMAND_END) -
                                               timestamp(event, CL_PROFILING_COMMAND_QUEUED));
  const std::int64_t end = std::min(enqueued + delay, host_nanoseconds());
  TimedCall::note_kernel(end - static_cast<std::int64_t>(duration), end);
}

cl_int time_launch(LaunchCall call) {
  ProcessFiles* const files = observations();
  if (!files || !call.is_well_formed()) return call.enqueue();
  cl_event own_event = nullptr;
  if (!call.event) call.event = &own_event;
  served_entry = {};
  if (const cl_int code = call.enqueue(); code != CL_SUCCESS) return code;

  const std::int64_t enqueued = host_nanoseconds();
  const OwnCost ours;
  using tunesmith::EventHandle;
  const EventHandle event = own_event ? EventHandle(own_event) : EventHandle::share(*call.event);
  try {
    Counters* const counters = counters_for(call, served_entry, *files);
    if (!counters) return CL_SUCCESS;
    TimedCall::note_launch(counters->launches++ == 0);
    when_finished(call.queue, event, [=](cl_event done, bool succeeded) {
      if (succeeded) note_end(done, enqueued, *counters);
    });
  } catch (const tunesmith::Error&) {  // the driver hid the kernel's name
  }
  return CL_SUCCESS;
}

}  // namespace

void time_launches(Hooks& hooks) { hook_launches<time_launch>(hooks); }

}  // namespace interposer
