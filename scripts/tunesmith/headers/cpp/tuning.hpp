#pragma once

#include <string_view>

#include "kernels.hpp"
#include "lookup.hpp"

namespace tunesmith {

// An empty project, for editors. The headers hold templates/tuning.hpp.j2 in its place.
inline constexpr Span<const Kernel*> all_kernels;

constexpr const Kernel* find_kernel(std::string_view) { return nullptr; }

}  // namespace tunesmith
