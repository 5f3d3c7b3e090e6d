#include "history.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iterator>
#include <utility>

#include "choice.hpp"
#include "objects.hpp"

namespace interposer {
namespace {

constexpr std::size_t most_sampled_classes = 16, most_classes = 256;  // for each kernel
constexpr std::size_t most_scalar_sets = 3;  // as many launches as a recording keeps of a kernel
std::atomic<std::uint64_t> all_later_samples_bytes{0};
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

bool is_object(const KernelArgument& argument) {
  return memory_of(argument) || sampler_of(argument);
}

/// Equal for launches that are likely to want the same tuning.
std::string likeness_of(const KernelObject& kernel, const LaunchCall& call) {
  std::string likeness{static_cast<char>(grid_magnitude(call)), static_cast<char>(call.dimensions),
                       call.local != nullptr, kernel.doubt() || call.is_task};
  for (const KernelArgument& argument : kernel.arguments) {
    likeness += is_object(argument) ? '*' : scalar_magnitude(argument.bytes);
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
    folder.files.append(JsonObject()
                            .text("line", "program")
                            .text("key", build.key)
                            .text("source", folder.store_text(build.source))
                            .text("options", build.options));
  }
  return program->second.try_emplace(kernel.name, is_chosen_kernel(kernel.name)).first->second;
}

/// Scalars often select what a kernel does, so each of the first few sets has classes of its own.
std::size_t KernelHistory::scalar_set_of(const KernelObject& kernel) {
  std::string scalars;
  for (const KernelArgument& argument : kernel.arguments) {
    if (!is_object(argument)) scalars += argument.bytes;
  }
  const std::size_t index =
      std::find(scalar_sets_.begin(), scalar_sets_.end(), scalars) - scalar_sets_.begin();
  if (index == scalar_sets_.size() && index < most_scalar_sets) scalar_sets_.push_back(scalars);
  return index;
}

KernelHistory::Place KernelHistory::place(const KernelObject& kernel, const LaunchCall& call,
                                          RecordingFolder& folder) {
  const std::lock_guard lock(mutex_);
  const std::size_t scalar_set = scalar_set_of(kernel);
  const std::string likeness = likeness_of(kernel, call) + static_cast<char>(scalar_set);
  Place place{nullptr, ++launches_};
  auto found = classes_.lower_bound(likeness);
  if (found == classes_.end() || found->first != likeness) {
    const auto slot = classes_.size() < most_classes ? folder.files.take_slot() : std::nullopt;
    if (!slot) {  // it counts for a neighbour
      if (classes_.empty()) return place;
      place.launch_class = &(found == classes_.end() ? std::prev(found) : found)->second;
      return place;
    }
    found = classes_.try_emplace(likeness).first;
    found->second.slot = *slot;
    found->second.family = hexadecimal(likeness.substr(0, likeness.size() - 1));
    found->second.grid_magnitude = grid_magnitude(call);
    found->second.has_exact_scalars = scalar_set < most_scalar_sets;
  }
  place.launch_class = &found->second;
  place.is_first = !std::exchange(place.launch_class->is_logged, true);
  place.is_chosen = is_chosen && is_chosen_launch(place.ordinal);
  if (place.is_chosen) plan_sample(place, folder.limit);
  return place;
}

void KernelHistory::plan_sample(Place& place, std::uint64_t limit) {
  LaunchClass& own = *place.launch_class;
  const std::uint64_t count = ++own.chosen_launches;
  if (count & (count - 1)) return;
  std::size_t sampled = 0;
  int largest_grid = -1;
  for (const auto& [likeness, each] : classes_) {
    sampled += each.is_sampled;
    if (each.is_sampled) largest_grid = std::max(largest_grid, each.grid_magnitude);
  }
  if (count == 1) {
    // Or a program whose launches grow would be known only by its small ones.
    own.is_sampled = sampled < most_sampled_classes || own.grid_magnitude > largest_grid;
    place.is_sample = place.is_first_sample = own.is_sampled;
  } else {
    const bool is_affordable =
        later_samples_bytes_ < limit / 16 && all_later_samples_bytes < limit / 4;
    place.is_sample = own.is_sampled && (is_affordable || !own.has_varied_data);
  }
  // Half is kept for each kernel's first good sample, or early kernels would leave no room.
  const auto has_varied_data = [](const auto& each) { return each.second.has_varied_data.load(); };
  place.limit = std::any_of(classes_.begin(), classes_.end(), has_varied_data) ? limit / 2 : limit;
}

void KernelHistory::withdraw(const Place& place) {
  const std::lock_guard lock(mutex_);
  LaunchClass& own = *place.launch_class;
  --launches_;
  own.chosen_launches -= place.is_chosen;
  if (place.is_first) own.is_logged = false;
  if (place.is_first_sample) own.is_sampled = false;
}

void KernelHistory::charge_later_sample(std::uint64_t bytes) {
  later_samples_bytes_ += bytes;
  all_later_samples_bytes += bytes;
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
    folder.files.append(
        JsonObject()
            .text("line", "varied")
            .text("program", kernel.build->key)
            .text("kernel", kernel.name)
            .json("what", i < sizes ? json_text(size_names[i]) : std::to_string(i - sizes)));
  }
}

}  // namespace interposer
