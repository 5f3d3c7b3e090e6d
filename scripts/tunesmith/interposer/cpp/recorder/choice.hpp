// The kernels and launches that the user has chosen to record. Without a choice, all are.
#pragma once

#include <fnmatch.h>

#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <string>

namespace interposer {

inline bool is_chosen_kernel(const std::string& name) {
  const char* const patterns = std::getenv("TUNESMITH_RECORDING_KERNELS");
  if (!patterns || !*patterns) return true;
  std::istringstream list(patterns);
  for (std::string pattern; std::getline(list, pattern, ',');) {
    if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return true;
  }
  return false;
}

/// `ordinal` counts one kernel's launches, from 1.
inline bool is_chosen_launch(std::uint64_t ordinal) {
  const auto bound = [](const char* name, std::uint64_t otherwise) -> std::uint64_t {
    const char* const number = std::getenv(name);
    return number ? std::strtoull(number, nullptr, 10) : otherwise;
  };
  static const std::uint64_t first = bound("TUNESMITH_RECORDING_FIRST", 1),
                             last = bound("TUNESMITH_RECORDING_LAST", UINT64_MAX);
  return first <= ordinal && ordinal <= last;
}

}  // namespace interposer
