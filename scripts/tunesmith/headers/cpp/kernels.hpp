#pragma once

#include <string_view>

#include "source.hpp"

namespace tunesmith {

// An empty project, for editors. The headers hold templates/kernels.hpp.j2 in its place.
inline constexpr Span<const Source*> all_sources;

constexpr const Source* find_source(std::string_view) { return nullptr; }

}  // namespace tunesmith
