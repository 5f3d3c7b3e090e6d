// How the handler that tunes a launch tells the observer about it.
#pragma once

#include <cstdint>
#include <string_view>

namespace interposer {

struct ServedEntry {
  std::string_view kernel;  // its key in the headers; empty if the launch passed through
  std::uint32_t number = 0;
};

/// Of this thread's latest launch.
inline thread_local ServedEntry served_entry;

}  // namespace interposer
