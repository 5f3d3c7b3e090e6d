// The entries that `tunesmith compare` has withheld since this library was built.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <set>
#include <string>
#include <utility>

#include "project.hpp"

namespace interposer {

/// Each line of the file that TUNESMITH_WITHHELD names is an entry's number and its kernel's key.
inline bool is_withheld(const project::Choice& choice) {
  static const auto& entries = *[] {
    auto* const listed = new std::set<std::pair<std::uint32_t, std::string>>;
    const char* const path = std::getenv("TUNESMITH_WITHHELD");
    std::ifstream file(path ? path : "");
    std::string key;
    for (std::uint32_t number; file >> number && std::getline(file >> std::ws, key);) {
      listed->emplace(number, key);
    }
    return listed;
  }();
  return !entries.empty() && entries.count({choice.entry, std::string(choice.kernel->key)});
}

}  // namespace interposer
