// The cores that this process was given.
#pragma once

#include <cstddef>

namespace interposer {

/// The lesser of this thread's affinity mask and its control groups' quotas of processor time.
std::size_t usable_cores();

}  // namespace interposer
