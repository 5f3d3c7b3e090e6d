#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lookup.hpp"
#include "table.hpp"

namespace tunesmith {

namespace detail {

inline std::string work_group_id(std::string_view kernel, const Launch& launch) {
  std::string id(kernel);
  for (std::size_t extent : launch.global) (id += '_') += std::to_string(extent);
  return id;
}

/// The launch with another work-group size, if the device can run that.
inline std::optional<Launch> with_work_group(Launch launch, const TuningTable::WorkGroup& local,
                                             const Limits& limits) {
  const bool driver_chooses = local == TuningTable::WorkGroup{};
  for (std::size_t i = 0; i < 3; ++i) {
    if (!driver_chooses && (i < launch.dimensions ? local[i] == 0 : local[i] > 1)) return {};
    launch.local[i] = driver_chooses || i < launch.dimensions ? local[i] : 1;
  }
  return fits(launch, limits) ? std::optional<Launch>(launch) : std::nullopt;
}

/// `first`, the driver's choice, and then all sizes that divide the global one, likeliest first.
inline std::vector<Launch> work_group_candidates(const Launch& first, const Limits& limits) {
  std::vector<std::size_t> divisors[3];
  for (std::size_t i = 0; i < 3; ++i) {
    for (std::size_t n = 1; n <= first.global[i] && n <= limits.work_item_sizes[i]; ++n) {
      if (first.global[i] % n == 0) divisors[i].push_back(n);
    }
  }
  // Groups of about 128 items that are wide in x suit most devices, and powers of two most GPUs.
  const auto penalty = [](std::size_t x, std::size_t y, std::size_t z) {
    const auto log = [](std::size_t n) { return std::log2(static_cast<double>(n)); };
    const std::size_t items = x * y * z;
    return std::fabs(log(items) - 7) + 0.3 * log(y) + 0.6 * log(z) + (items & (items - 1) ? 2 : 0);
  };
  std::multimap<double, TuningTable::WorkGroup> ranked;
  ranked.insert({-1.0, {}});
  for (std::size_t x : divisors[0]) {
    for (std::size_t y : divisors[1]) {
      for (std::size_t z : divisors[2]) {
        if (x * y * z > limits.work_group_size) break;
        ranked.insert({penalty(x, y, z), {x, y, z}});
      }
    }
  }
  std::vector<Launch> launches{first};
  for (const auto& each : ranked) {
    if (std::equal(each.second.begin(), each.second.end(), first.local)) continue;
    if (const auto launch = with_work_group(first, each.second, limits))
      launches.push_back(*launch);
  }
  return launches;
}

}  // namespace detail

}  // namespace tunesmith
