#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <vector>

#include "copies.hpp"
#include "opencl.hpp"
#include "values.hpp"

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
  using Enqueue = std::function<void(std::size_t, cl_command_queue, cl_event*, cl_event*)>;

  struct Result {
    std::size_t candidate;
    std::uint64_t nanoseconds;
  };

  Contest(cl_context context, cl_device_id device) : context_(context) {
    cl_int code;
// OpenCL 2 deprecates clCreateCommandQueue, but 1.2 drivers have nothing else.
#ifdef _MSC_VER
#pragma warning(push)
#pragma warning(disable : 4996)
#else
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#endif
    queue_ = QueueHandle(clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &code));
#ifdef _MSC_VER
#pragma warning(pop)
#else
#pragma GCC diagnostic pop
#endif
    check(code, "clCreateCommandQueue");
  }

  /// What to pass in place of a value. One buffer that is passed twice gets one copy.
  Value stand_in(const Value& value, Scalar scalar) {
    const cl_mem memory = value.memory();
    if (!memory ||
        info<cl_mem_flags>(clGetMemObjectInfo, memory, CL_MEM_FLAGS) & CL_MEM_READ_ONLY) {
      return value;
    }
    for (const Copy& copy : copies_) {
      if (copy.original() == memory) return copy.get();
    }
    return copies_.emplace_back(context_, memory, scalar).get();
  }

  /// Candidate 0 sets the expected output, and stays unless another is clearly faster.
  Result run(std::size_t candidates, const Budget& budget, const Enqueue& enqueue) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    time(0, enqueue);
    for (Copy& copy : copies_) copy.expect_present_content(queue_.get());
    Result best{0, fastest_run(0, enqueue, UINT64_MAX)};
    for (std::size_t each = 1; each < candidates && each < budget.candidates; ++each) {
      if (std::chrono::duration<double>(Clock::now() - start).count() > budget.seconds) break;
      try {
        const std::uint64_t nanoseconds = fastest_run(each, enqueue, best.nanoseconds);
        if (nanoseconds < best.nanoseconds && output_is_as_expected()) best = {each, nanoseconds};
      } catch (const Error&) {
        // It does not build or launch here. If the device is lost, the final says so.
      }
    }
    return decide(best.candidate, enqueue);
  }

 private:
  static constexpr std::size_t final_runs = 5;

  std::uint64_t time(std::size_t candidate, const Enqueue& enqueue) {
    for (const Copy& copy : copies_) copy.restore(queue_.get());
    cl_event events[2] = {};
    std::exception_ptr failure;
    try {
      enqueue(candidate, queue_.get(), &events[0], &events[1]);
    } catch (...) {
      failure = std::current_exception();
    }
    const EventHandle first(events[0]), last(events[1]);
    check(clFinish(queue_.get()), "clFinish");
    if (failure) std::rethrow_exception(failure);
    const cl_event opening = first.get() ? first.get() : last.get();
    return info<cl_ulong>(clGetEventProfilingInfo, last.get(), CL_PROFILING_COMMAND_END) -
           info<cl_ulong>(clGetEventProfilingInfo, opening, CL_PROFILING_COMMAND_START);
  }

  /// A first run may include compiling, so even a clear loser gets a second.
  std::uint64_t fastest_run(std::size_t candidate, const Enqueue& enqueue, std::uint64_t to_beat) {
    std::uint64_t fastest = UINT64_MAX;
    for (int run = 0; run < 2 || (run < 4 && fastest / 2 < to_beat); ++run) {
      const std::uint64_t nanoseconds = time(candidate, enqueue);
      if (nanoseconds < fastest) fastest = nanoseconds;
    }
    return fastest;
  }

  bool output_is_as_expected() const {
    for (const Copy& copy : copies_) {
      if (!copy.is_as_expected(queue_.get())) return false;
    }
    return true;
  }

  /// Interleaved, so that a drifting clock favours neither.
  Result decide(std::size_t challenger, const Enqueue& enqueue) {
    std::array<std::uint64_t, final_runs> held{}, challenged{};
    for (std::size_t run = 0; run < final_runs; ++run) {
      held[run] = time(0, enqueue);
      challenged[run] = challenger ? time(challenger, enqueue) : held[run];
    }
    const auto median = [](std::array<std::uint64_t, final_runs>& times) {
      std::sort(times.begin(), times.end());
      return times[final_runs / 2];
    };
    const Result holder{0, median(held)}, other{challenger, median(challenged)};
    return other.nanoseconds + holder.nanoseconds / 50 < holder.nanoseconds ? other : holder;
  }

  cl_context context_;
  QueueHandle queue_;
  std::vector<Copy> copies_;
};

}  // namespace detail

}  // namespace tunesmith
