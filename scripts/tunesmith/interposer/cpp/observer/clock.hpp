// Split a process's time among its activities. Each moment counts once, for the call that began
// last, however many threads are inside OpenCL. What is left is the program's own work.
#pragma once

#include <cstdint>

#include "process_files.hpp"

namespace interposer {

/// In the order of the first slots of counters, and of `Activities` in record/observations.py.
enum class Activity { starting, building, buffers, transfers, launching, waiting, observing };

std::int64_t host_nanoseconds();

/// Null if they cannot be written.
ProcessFiles* observations();

/// One call of the program's.
class TimedCall {
 public:
  explicit TimedCall(Activity activity);
  TimedCall(const TimedCall&) = delete;
  ~TimedCall();

  /// A kernel has ended. Calls under way have waited for it, for as long as they overlap it.
  static void note_kernel(std::int64_t start, std::int64_t end);

  /// This thread's call has waited for its queue: for kernels, and for any transfers under way.
  static void note_wait();

  /// This thread's call is a transfer, and may return before that is done.
  static void note_transfer(bool is_blocking);

  /// Some drivers allocate a buffer only in the first launch that uses it. So a kernel's later
  /// launch counts for buffers if one was created since the launch before.
  static void note_new_buffer();
  static void note_launch(bool is_kernels_first);

 private:
  friend class OwnCost;
  static void advance();

  Activity activity_;
  TimedCall* outer_;  // a driver may call the program back on the same thread
  int own_costs_ = 0;
  std::int64_t spent_ = 0, own_ = 0, kernels_ = 0, kernels_until_;
};

/// While it lives, this thread's call does work of ours, which a plain run would not.
class OwnCost {
 public:
  OwnCost() : call_(change(1)) {}
  OwnCost(const OwnCost&) = delete;
  ~OwnCost() {
    if (call_) change(-1);
  }

 private:
  static TimedCall* change(int by);
  TimedCall* call_;
};

}  // namespace interposer
