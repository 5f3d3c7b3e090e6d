#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <utility>
#include <vector>

#include "comparison.hpp"
#include "gains.hpp"

namespace tunesmith {

/// How much tuning one kernel at one size may take. The final comparison comes on top.
struct Budget {
  double seconds = 5;
  std::size_t candidates = 32;
};

namespace detail {

/// Times candidates on copies of the user's data, in a queue of its own.
class Contest {
 public:
  /// Enqueues a candidate, and gives the events of its first (if it has several) and last launch.
  using Enqueue =
      std::function<void(std::size_t, cl_command_queue, List<Value>, cl_event*, cl_event*)>;

  struct Result {
    std::size_t candidate;
    std::uint64_t nanoseconds;
  };

  Contest(cl_context context, cl_device_id device, std::vector<Operand> operands,
          const Checking& checking, Enqueue enqueue)
      : queue_(profiling_queue(context, device)),
        enqueue_(std::move(enqueue)),
        comparison_(
            context, queue_.get(), std::move(operands), checking,
            [this](std::size_t candidate, List<Value> values) { time(candidate, values); }) {}
  Contest(const Contest&) = delete;

  /// `reference` sets the expected output. Candidate 0 stays if it agrees with that, unless another
  /// is clearly faster.
  Result run(std::size_t candidates, std::size_t reference, const Budget& budget) {
    const Clock::time_point start = Clock::now();
    try {
      comparison_.take_as_reference(reference);
    } catch (const Error&) {
      if (reference == 0) throw;
      comparison_.take_as_reference(reference = 0);  // it does not build or launch here
    }
    const std::size_t holder = reference == 0 || runs_and_agrees(0) ? 0 : reference;
    Result best{holder, fastest_run(holder, UINT64_MAX)};
    for (std::size_t each = 1; each < candidates && each < budget.candidates; ++each) {
      if (std::chrono::duration<double>(Clock::now() - start).count() > budget.seconds) break;
      if (each == holder) continue;
      try {
        const std::uint64_t nanoseconds = fastest_run(each, best.nanoseconds);
        if (nanoseconds < best.nanoseconds && comparison_.agrees(each)) best = {each, nanoseconds};
      } catch (const Error&) {
        // It does not build or launch here. If the device is lost, the final says so.
      }
    }
    return decide(holder, best.candidate);
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr std::size_t fewest_rounds = 5, most_rounds = 15;  // of the final

  static QueueHandle profiling_queue(cl_context context, cl_device_id device) {
    cl_int code;
// OpenCL 2 deprecates clCreateCommandQueue, but 1.2 drivers have nothing else.
#ifdef _MSC_VER
#pragma warning(push)
#pragma warning(disable : 4996)
#else
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#endif
    QueueHandle queue(clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &code));
#ifdef _MSC_VER
#pragma warning(pop)
#else
#pragma GCC diagnostic pop
#endif
    check(code, "clCreateCommandQueue");
    return queue;
  }

  bool runs_and_agrees(std::size_t candidate) {
    try {
      return comparison_.agrees(candidate);
    } catch (const Error&) {
      return false;
    }
  }

  std::uint64_t time(std::size_t candidate, List<Value> values) {
    check(clFinish(queue_.get()), "clFinish");
    cl_event events[2] = {};
    std::exception_ptr failure;
    const Clock::time_point start = Clock::now();
    try {
      enqueue_(candidate, queue_.get(), values, &events[0], &events[1]);
    } catch (...) {
      failure = std::current_exception();
    }
    const EventHandle first(events[0]), last(events[1]);
    check(clFinish(queue_.get()), "clFinish");
    const std::chrono::nanoseconds on_the_host = Clock::now() - start;
    if (failure) std::rethrow_exception(failure);
    const cl_event opening = first.get() ? first.get() : last.get();
    const cl_ulong stated =
        info<cl_ulong>(clGetEventProfilingInfo, last.get(), CL_PROFILING_COMMAND_END) -
        info<cl_ulong>(clGetEventProfilingInfo, opening, CL_PROFILING_COMMAND_START);
    // In Mesa 22's rusticl every event lasts 1 ns.
    return stated > 1 ? stated : static_cast<std::uint64_t>(on_the_host.count());
  }

  std::uint64_t time(std::size_t candidate) { return time(candidate, comparison_.restored()); }

  /// A first run may include compiling, so even a clear loser gets a second.
  std::uint64_t fastest_run(std::size_t candidate, std::uint64_t to_beat) {
    std::uint64_t fastest = UINT64_MAX;
    for (int run = 0; run < 2 || (run < 4 && fastest / 2 < to_beat); ++run) {
      fastest = std::min(fastest, time(candidate));
    }
    return fastest;
  }

  /// Interleaved, so that a drifting clock favours neither.
  Result decide(std::size_t holder, std::size_t challenger) {
    Times held, challenged;
    const auto is_open = [&] {
      return seems_a_gain(held, challenged) && !is_clear_gain(held, challenged);
    };
    while (held.size() < fewest_rounds || (held.size() < most_rounds && is_open())) {
      held.push_back(static_cast<double>(time(holder)));
      challenged.push_back(challenger != holder ? static_cast<double>(time(challenger))
                                                : held.back());
    }
    const bool wins = is_clear_gain(held, challenged);
    return {wins ? challenger : holder,
            static_cast<std::uint64_t>(median(wins ? challenged : held))};
  }

  QueueHandle queue_;
  Enqueue enqueue_;
  Comparison comparison_;
};

}  // namespace detail

}  // namespace tunesmith
