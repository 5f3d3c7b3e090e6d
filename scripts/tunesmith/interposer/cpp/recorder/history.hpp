// All launches of one kernel in this process, sorted into classes of similar ones.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tracking/kernels.hpp"
#include "tracking/launch_call.hpp"
#include "folder.hpp"

namespace interposer {

class KernelHistory {
 public:
  /// The one history of all objects of this kernel. It also logs the kernel's program.
  static KernelHistory& of(const KernelObject& kernel, const RecordingFolder& folder);

  struct Place {
    std::string likeness;
    std::optional<std::size_t> slot;  // of the class's counters
    bool is_first = false;            // of its class
    bool deserves_snapshot = false;
    std::uint64_t limit = 0;  // on the recording's bytes, for that snapshot
  };

  Place place(const KernelObject& kernel, const LaunchCall& call, RecordingFolder& folder);

  /// The driver has refused a class's first launch, so the next one takes its part.
  void withdraw(const Place& place);

  /// Logs each scalar and extent when it first differs from the first launch's.
  void note_changes(const KernelObject& kernel, const LaunchCall& call,
                    const RecordingFolder& folder);

 private:
  std::mutex mutex_;
  std::map<std::string, std::size_t> slots_;  // by likeness
  std::size_t snapshots_ = 0;
  int largest_grid_ = 0;  // the magnitude of the largest with a snapshot
  std::vector<std::string> first_values_;
  std::set<std::size_t> varied_;
};

}  // namespace interposer
