#include "pending.hpp"

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "clock.hpp"

namespace interposer {
namespace {

struct PendingCommand {
  tunesmith::EventHandle event;
  std::function<void(cl_event, bool)> then;
};

std::mutex pending_mutex;
std::atomic<std::size_t> pending_count{0};

// Never destroyed, since the driver may be gone by then.
auto& pending_by_queue() {
  static auto& only = *new std::map<cl_command_queue, std::deque<PendingCommand>>;
  return only;
}

std::vector<std::pair<cl_command_queue, tunesmith::EventHandle*>> oldest_commands() {
  std::vector<std::pair<cl_command_queue, tunesmith::EventHandle*>> oldest;
  const std::lock_guard lock(pending_mutex);
  for (auto& [queue, commands] : pending_by_queue()) {
    oldest.emplace_back(queue, &commands.front().event);
  }
  return oldest;
}

/// Removes the queue's oldest command, and points `next` to the following one's event, if any.
PendingCommand take_oldest(cl_command_queue queue, tunesmith::EventHandle*& next) {
  const std::lock_guard lock(pending_mutex);
  std::deque<PendingCommand>& commands = pending_by_queue()[queue];
  PendingCommand oldest = std::move(commands.front());
  commands.pop_front();
  --pending_count;
  next = commands.empty() ? nullptr : &commands.front().event;
  if (!next) pending_by_queue().erase(queue);
  return oldest;
}

}  // namespace

cl_int status_of(cl_event event) {
  cl_int status = CL_COMPLETE;
  clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return status;
}

cl_ulong timestamp(cl_event event, cl_uint moment) {
  cl_ulong nanoseconds = 0;
  clGetEventProfilingInfo(event, moment, sizeof nanoseconds, &nanoseconds, nullptr);
  return nanoseconds;
}

cl_ulong duration_of(cl_event event) {
  const cl_ulong start = timestamp(event, CL_PROFILING_COMMAND_START);
  const cl_ulong end = timestamp(event, CL_PROFILING_COMMAND_END);
  return end > start ? end - start : 0;
}

void when_finished(cl_command_queue queue, tunesmith::EventHandle event,
                   std::function<void(cl_event, bool)> then) {
  const std::lock_guard lock(pending_mutex);
  pending_by_queue()[queue].push_back({std::move(event), std::move(then)});
  ++pending_count;
}

// One thread collects, and no other waits for it: that one may be inside a driver's callback.
void collect_finished() {
  static std::atomic<bool> is_collecting{false};
  if (pending_count == 0 || is_collecting.exchange(true)) return;
  const OwnCost ours;
  for (auto [queue, event] : oldest_commands()) {
    for (cl_int status; event && (status = status_of(event->get())) <= CL_COMPLETE;) {
      const PendingCommand done = take_oldest(queue, event);
      done.then(done.event.get(), status == CL_COMPLETE);
    }
  }
  is_collecting = false;
}

}  // namespace interposer
