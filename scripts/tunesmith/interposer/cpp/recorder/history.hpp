// All launches of one kernel in this process, sorted into classes of similar ones. A few launches
// of each class are samples, which are kept whole: the 1st, 2nd, 4th, 8th and so on.
#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "folder.hpp"
#include "tracking/kernels.hpp"
#include "tracking/launch_call.hpp"

namespace interposer {

struct LaunchClass {
  std::size_t slot = 0;  // of its counters
  std::string family;    // equal for classes that differ only in their sets of scalars
  int grid_magnitude = 0;
  bool has_exact_scalars = false;  // they are the same in all of its launches
  bool is_logged = false;
  bool is_sampled = false;
  std::uint64_t chosen_launches = 0;
  std::atomic<bool> has_varied_data{false};  // in a sample that was stored
};

class KernelHistory {
 public:
  /// The one history of all objects of this kernel. It also logs the kernel's program.
  static KernelHistory& of(const KernelObject& kernel, const RecordingFolder& folder);

  explicit KernelHistory(bool is_chosen) : is_chosen(is_chosen) {}

  const bool is_chosen;

  struct Place {
    LaunchClass* launch_class = nullptr;  // null if it cannot be counted
    std::uint64_t ordinal = 0;            // among the kernel's launches, from 1
    bool is_first = false;                // of its class
    bool is_chosen = false;
    bool is_sample = false;
    bool is_first_sample = false;
    std::uint64_t limit = 0;  // on the recording's bytes, for that sample
  };

  Place place(const KernelObject& kernel, const LaunchCall& call, RecordingFolder& folder);

  /// The driver has refused the launch, so the next one takes its part.
  void withdraw(const Place& place);

  /// Later samples cost the program time, so they end once they have read enough.
  void charge_later_sample(std::uint64_t bytes);

  /// Logs each scalar and extent when it first differs from the first launch's.
  void note_changes(const KernelObject& kernel, const LaunchCall& call,
                    const RecordingFolder& folder);

 private:
  std::size_t scalar_set_of(const KernelObject& kernel);
  void plan_sample(Place& place, std::uint64_t limit);

  std::mutex mutex_;
  std::map<std::string, LaunchClass> classes_;  // by likeness
  std::vector<std::string> scalar_sets_;        // the first few
  std::uint64_t launches_ = 0;
  std::atomic<std::uint64_t> later_samples_bytes_{0};
  std::vector<std::string> first_values_;
  std::set<std::size_t> varied_;
};

}  // namespace interposer
