// The arguments of one launch, and the contents of its memory just before it.
#pragma once

#include <CL/cl.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "extent.hpp"
#include "handles.hpp"
#include "tracking/kernels.hpp"

namespace interposer {

class Snapshot {
 public:
  /// Describes the arguments, and reads nothing yet. It may throw tunesmith::Error.
  explicit Snapshot(const KernelObject& kernel);

  const char* obstacle = nullptr;        // why the launch could not be repeated from this
  std::string arguments;                 // as JSON
  std::vector<std::string> allocations;  // arguments that overlap lie in one
  std::vector<tunesmith::EventHandle> reads;

  std::uint64_t bytes() const;

  /// How much of the contents differs from what lies just before it, in percent and rounded up.
  /// It is 0 where each allocation holds one value all over, as in a warm-up on zeros.
  unsigned variety() const;

  /// Enqueues reads into `allocations`. It must then live until `reads` have finished.
  void start_reading(cl_command_queue queue, cl_uint wait_count, const cl_event* waits);

 private:
  struct Memory {
    std::size_t argument;
    cl_mem object;
    tunesmith::Extent extent;
    std::size_t size = 0, allocation = 0, offset = 0;
    std::string image{};  // as JSON; empty for a buffer
    std::array<std::size_t, 3> region{1, 1, 1};
  };

  static Memory describe(std::size_t argument, cl_mem object);
  void place_in_allocations();
  void read(const Memory& memory, cl_command_queue queue, cl_uint wait_count,
            const cl_event* waits);

  std::vector<Memory> memories_;
  std::vector<std::size_t> sizes_;  // of the allocations
};

}  // namespace interposer
