#pragma once

#include <string_view>

#include "kernels.hpp"
#include "recorded.hpp"

namespace tunesmith {

// An empty project, for editors. The headers hold templates/tuning.hpp.j2 in its place.
inline constexpr Span<const Kernel*> all_kernels;

constexpr const Kernel* find_kernel(std::string_view) { return nullptr; }

inline constexpr Span<Recording> all_recordings;

constexpr Span<Recording> find_recorded(std::string_view) { return {}; }
constexpr Span<Recording> find_recorded(std::string_view, std::string_view) { return {}; }

}  // namespace tunesmith
