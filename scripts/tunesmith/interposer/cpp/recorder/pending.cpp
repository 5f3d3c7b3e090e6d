#include "pending.hpp"

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "chain/hooks.hpp"

namespace interposer {
namespace {

struct Pending {
  tunesmith::EventHandle event;
  std::function<void(cl_event, bool)> then;
  cl_int status = CL_COMPLETE;
};

std::mutex pending_mutex;
// Never destroyed, since the driver may be gone by then.
auto& pending_by_queue() {
  static auto& only = *new std::map<cl_command_queue, std::deque<Pending>>;
  return only;
}
std::atomic<long> unset_user_events{0};

template <auto Call>
struct Blocking;

template <class Result, class... Parameters, Result (*Call)(Parameters...)>
struct Blocking<Call> {
  static Result then_collect(Parameters... arguments) {
    const Result result = Call(arguments...);
    collect_finished();
    return result;
  }
};

cl_event create_user_event(cl_context context, cl_int* error) {
  const cl_event event = clCreateUserEvent(context, error);
  if (event) ++unset_user_events;
  return event;
}

cl_int set_user_event(cl_event event, cl_int status) {
  const cl_int code = clSetUserEventStatus(event, status);
  if (code == CL_SUCCESS) --unset_user_events;
  return code;
}

}  // namespace

void when_finished(cl_command_queue queue, tunesmith::EventHandle event,
                   std::function<void(cl_event, bool)> then) {
  const std::lock_guard lock(pending_mutex);
  pending_by_queue()[queue].push_back({std::move(event), std::move(then)});
}

void collect_finished() {
  std::vector<Pending> finished;
  {
    const std::lock_guard lock(pending_mutex);
    for (auto queue = pending_by_queue().begin(); queue != pending_by_queue().end();) {
      std::deque<Pending>& commands = queue->second;
      for (; !commands.empty(); commands.pop_front()) {
        Pending& oldest = commands.front();
        clGetEventInfo(oldest.event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof oldest.status,
                       &oldest.status, nullptr);
        if (oldest.status > CL_COMPLETE) break;
        finished.push_back(std::move(oldest));
      }
      queue = commands.empty() ? pending_by_queue().erase(queue) : std::next(queue);
    }
  }
  for (const Pending& each : finished) each.then(each.event.get(), each.status == CL_COMPLETE);
}

void wait_if_safe(cl_event event) {
  if (unset_user_events == 0) clWaitForEvents(1, &event);
}

void collect_after_waits(Hooks& hooks) {
  hooks.add<clFinish>(Blocking<clFinish>::then_collect);
  hooks.add<clWaitForEvents>(Blocking<clWaitForEvents>::then_collect);
  hooks.add<clGetEventInfo>(Blocking<clGetEventInfo>::then_collect);
  hooks.add<clEnqueueReadBuffer>(Blocking<clEnqueueReadBuffer>::then_collect);
  hooks.add<clEnqueueReadImage>(Blocking<clEnqueueReadImage>::then_collect);
  hooks.add<clEnqueueMapBuffer>(Blocking<clEnqueueMapBuffer>::then_collect);
  hooks.add<clCreateUserEvent>(create_user_event);
  hooks.add<clSetUserEventStatus>(set_user_event);
}

}  // namespace interposer
