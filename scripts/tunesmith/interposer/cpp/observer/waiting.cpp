#include "waiting.hpp"

#include <atomic>
#include <chrono>
#include <memory>
#include <thread>

#include "clock.hpp"
#include "handlers.hpp"
#include "pending.hpp"
#include "reads.hpp"

namespace interposer {
namespace {

// A callback that has not returned may hold up the driver: we may be inside it, or it may want a
// lock that this thread holds.
std::atomic<long> unset_user_events{0}, unreturned_callbacks{0};

// For every other cause, such as a launch from a build's callback, a wait ends by itself.
constexpr std::int64_t longest_wait = 5'000'000'000, spinning = 200'000;
std::atomic<bool> has_stalled{false};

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

struct EventCallback {
  void (*function)(cl_event, cl_int, void*);
  void* data;
  Position position = current_position();

  static void run(cl_event event, cl_int status, void* self) {
    const std::unique_ptr<EventCallback> it(static_cast<EventCallback*>(self));
    {
      const MovedTo after_us(it->position);
      digest_finished_reads();
    }
    it->function(event, status, it->data);
    --unreturned_callbacks;
  }
};

cl_int set_event_callback(cl_event event, cl_int when, void (*function)(cl_event, cl_int, void*),
                          void* data) {
  if (!function) return clSetEventCallback(event, when, function, data);
  auto* const callback = new EventCallback{function, data};
  ++unreturned_callbacks;
  const cl_int code = clSetEventCallback(event, when, EventCallback::run, callback);
  if (code != CL_SUCCESS) {
    --unreturned_callbacks;
    delete callback;
  }
  return code;
}

}  // namespace

bool is_safe_to_wait() {
  return unset_user_events == 0 && unreturned_callbacks == 0 && !has_stalled;
}

bool wait_if_safe(cl_command_queue queue, cl_event event) {
  const std::int64_t start = host_nanoseconds();
  if (is_safe_to_wait()) clFlush(queue);
  while (status_of(event) > CL_COMPLETE) {
    const std::int64_t waited = host_nanoseconds() - start;
    if (waited > longest_wait) has_stalled = true;
    if (!is_safe_to_wait()) return false;
    if (waited > spinning) std::this_thread::sleep_for(std::chrono::nanoseconds(waited / 32));
    std::this_thread::yield();
  }
  return true;
}

void follow_callbacks(Hooks& hooks) {
  hooks.add<clCreateUserEvent>(create_user_event);
  hooks.add<clSetUserEventStatus>(set_user_event);
  hooks.add<clSetEventCallback>(set_event_callback);
}

}  // namespace interposer
