// With TUNESMITH_STATISTICS set, a process says at its exit what became of its launches.
#pragma once

#include <string>

namespace interposer {

bool are_statistics_wanted();

/// `reason` is why it was passed through, or null if it was tuned.
void count_launch(const std::string& kernel, const char* reason);

}  // namespace interposer
