#include "history.hpp"

#include <cmath>
#include <cstring>
#include <iterator>

#include "objects.hpp"

namespace interposer {
namespace {

constexpr std::size_t most_snapshots = 16, most_classes = 256;  // for each kernel
constexpr const char* size_names[] = {"global_x", "global_y", "global_z",
                                      "group_x",  "group_y",  "group_z"};

/// Rises by one where the grid has four times the work-items.
int grid_magnitude(const LaunchCall& call) {
  double items = 1;
  for (cl_uint i = 0; i < call.dimensions; ++i) items *= static_cast<double>(call.global[i]);
  return std::ilogb(items) / 2;
}

/// A scalar may be a loop's bound. This rises by one where it is sixteen times as large.
char scalar_magnitude(const std::string& bytes) {
  std::uint64_t value = 0;
  if (bytes.size() <= sizeof value) std::memcpy(&value, bytes.data(), bytes.size());
  return static_cast<char>(std::ilogb(static_cast<double>(value | 1)) / 4);
}

/// Equal for launches that are likely to want the same tuning.
std::string likeness_of(const KernelObject& kernel, const LaunchCall& call) {
  std::string likeness{static_cast<char>(grid_magnitude(call)), static_cast<char>(call.dimensions),
                       call.local != nullptr, kernel.doubt() || call.is_task};
  for (const KernelArgument& argument : kernel.arguments) {
    likeness +=
        memory_of(argument) || sampler_of(argument) ? '*' : scalar_magnitude(argument.bytes);
  }
  return likeness;
}

}  // namespace

KernelHistory& KernelHistory::of(const KernelObject& kernel, const RecordingFolder& folder) {
  static std::mutex mutex;
  static auto& programs = *new std::map<std::string, std::map<std::string, KernelHistory>>;
  const std::lock_guard lock(mutex);
  const Build& build = *kernel.build;
  const auto [program, is_new] = programs.try_emplace(build.key);
  if (is_new && !build.doubt) {
    folder.append(JsonObject()
                      .text("line", "program")
                      .text("key", build.key)
                      .text("source", folder.store_text(build.source))
                      .text("options", build.options));
  }
  return program->second[kernel.name];
}

KernelHistory::Place KernelHistory::place(const KernelObject& kernel, const LaunchCall& call,
                                          RecordingFolder& folder) {
  Place place{likeness_of(kernel, call), std::nullopt};
  const std::lock_guard lock(mutex_);
  const auto next = slots_.lower_bound(place.likeness);
  const bool is_known = next != slots_.end() && next->first == place.likeness;
  if (!is_known && slots_.size() < most_classes) place.slot = folder.take_slot();
  if (place.slot) {
    const int grid = grid_magnitude(call);
    slots_.emplace(place.likeness, *place.slot);
    place.is_first = true;
    place.limit = folder.limit(snapshots_ == 0);
    // Or a program whose launches grow would be known only by its small ones.
    place.deserves_snapshot = snapshots_++ < most_snapshots || grid > largest_grid_;
    largest_grid_ = std::max(largest_grid_, grid);
  } else if (!slots_.empty()) {  // its own class, or else a neighbour's
    place.slot = (next == slots_.end() ? std::prev(next) : next)->second;
  }
  return place;
}

void KernelHistory::withdraw(const Place& place) {
  const std::lock_guard lock(mutex_);
  slots_.erase(place.likeness);
  --snapshots_;
}

void KernelHistory::note_changes(const KernelObject& kernel, const LaunchCall& call,
                                 const RecordingFolder& folder) {
  std::vector<std::string> values;
  for (const Sizes extents : {call.global, call.local}) {
    for (cl_uint i = 0; i < 3; ++i) {
      values.push_back(extents && i < call.dimensions ? std::to_string(extents[i]) : "");
    }
  }
  for (const KernelArgument& argument : kernel.arguments) values.push_back(argument.bytes);
  const std::lock_guard lock(mutex_);
  if (first_values_.empty()) first_values_ = values;
  for (std::size_t i = 0; i < std::min(values.size(), first_values_.size()); ++i) {
    if (values[i] == first_values_[i] || !varied_.insert(i).second) continue;
    constexpr std::size_t sizes = std::size(size_names);
    folder.append(
        JsonObject()
            .text("line", "varied")
            .text("program", kernel.build->key)
            .text("kernel", kernel.name)
            .json("what", i < sizes ? json_text(size_names[i]) : std::to_string(i - sizes)));
  }
}

}  // namespace interposer
