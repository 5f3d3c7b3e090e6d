#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "criteria.hpp"

namespace tunesmith {

namespace detail {

using Times = std::vector<double>;

inline double median(Times times) {
  std::sort(times.begin(), times.end());
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

/// Of their median.
inline double standard_error(Times times) {
  const double middle = median(times);
  for (double& each : times) each = std::fabs(each - middle);
  return criteria::deviation_to_error * median(times) /
         std::sqrt(static_cast<double>(times.size()));
}

inline bool seems_a_gain(const Times& before, const Times& after) {
  return median(after) < (1 - criteria::least_gain) * median(before);
}

/// A gain inside the noise is no gain. The workflow's `is_clear_gain` agrees.
inline bool is_clear_gain(const Times& before, const Times& after) {
  const double noise = std::hypot(standard_error(before), standard_error(after));
  return seems_a_gain(before, after) &&
         median(before) - median(after) > criteria::standard_errors * noise;
}

}  // namespace detail

}  // namespace tunesmith
