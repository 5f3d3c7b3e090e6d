#include "clock.hpp"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <utility>
#include <vector>

#include "handlers.hpp"

namespace interposer {
namespace {

struct Clock {
  std::mutex mutex;
  std::vector<TimedCall*> calls;  // under way, the latest last
  std::int64_t now = 0;
  bool has_transfers_under_way = false;
  std::atomic<bool> has_new_buffer{false};

  static Clock& instance() {
    static Clock& only = *new Clock;
    return only;
  }
};

thread_local TimedCall* this_threads_call = nullptr;

}  // namespace

std::int64_t host_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

ProcessFiles* observations() {
  static ProcessFiles* const only = []() -> ProcessFiles* {
    const char* const folder = observations_folder();
    ProcessFiles* const files = folder ? ProcessFiles::create(folder) : nullptr;
    for (int each = 0; each <= static_cast<int>(Activity::observing); ++each) {
      if (!files || !files->take_slot()) return nullptr;
    }
    return files;
  }();
  return only;
}

/// The caller holds the clock's mutex.
void TimedCall::advance() {
  Clock& clock = Clock::instance();
  const std::int64_t before = std::exchange(clock.now, host_nanoseconds());
  if (clock.calls.empty()) return;
  TimedCall& latest = *clock.calls.back();
  (latest.own_costs_ ? latest.own_ : latest.spent_) += clock.now - before;
}

TimedCall::TimedCall(Activity activity)
    : activity_(activity), outer_(std::exchange(this_threads_call, this)) {
  Clock& clock = Clock::instance();
  const std::lock_guard lock(clock.mutex);
  advance();
  kernels_until_ = clock.now;
  clock.calls.push_back(this);
}

TimedCall::~TimedCall() {
  this_threads_call = outer_;
  {
    Clock& clock = Clock::instance();
    const std::lock_guard lock(clock.mutex);
    advance();
    clock.calls.erase(std::find(clock.calls.begin(), clock.calls.end(), this));
  }
  const auto add = [](Activity activity, std::int64_t nanoseconds) {
    if (!observations()) return;
    observations()->counters(static_cast<std::size_t>(activity)).nanoseconds += nanoseconds;
  };
  // A build or a driver's start does not wait for the kernels that run meanwhile.
  const std::int64_t waiting = activity_ > Activity::building ? std::min(kernels_, spent_) : 0;
  add(Activity::waiting, waiting);
  add(activity_, spent_ - waiting);
  add(Activity::observing, own_);
}

void TimedCall::note_kernel(std::int64_t start, std::int64_t end) {
  Clock& clock = Clock::instance();
  const std::lock_guard lock(clock.mutex);
  for (TimedCall* const call : clock.calls) {
    if (end <= call->kernels_until_) continue;
    call->kernels_ += end - std::max(start, call->kernels_until_);
    call->kernels_until_ = end;
  }
}

void TimedCall::note_wait() {
  Clock& clock = Clock::instance();
  const std::lock_guard lock(clock.mutex);
  if (this_threads_call && std::exchange(clock.has_transfers_under_way, false)) {
    this_threads_call->activity_ = Activity::transfers;
  }
}

void TimedCall::note_transfer(bool is_blocking) {
  Clock& clock = Clock::instance();
  const std::lock_guard lock(clock.mutex);
  clock.has_transfers_under_way = !is_blocking;
}

void TimedCall::note_new_buffer() { Clock::instance().has_new_buffer = true; }

void TimedCall::note_launch(bool is_kernels_first) {
  if (Clock::instance().has_new_buffer.exchange(false) && !is_kernels_first && this_threads_call) {
    this_threads_call->activity_ = Activity::buffers;
  }
}

TimedCall* OwnCost::change(int by) {
  if (!this_threads_call) return nullptr;
  const std::lock_guard lock(Clock::instance().mutex);
  TimedCall::advance();
  this_threads_call->own_costs_ += by;
  return this_threads_call;
}

}  // namespace interposer
