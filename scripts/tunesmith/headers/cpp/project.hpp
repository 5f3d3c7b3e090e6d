#pragma once

#include <cstddef>
#include <string_view>

#include "identity.hpp"
#include "source.hpp"

namespace tunesmith {

// An empty project, for editors. The headers hold templates/project.hpp.j2 in its place.
namespace detail {

inline constexpr std::size_t page_length = 1, max_sizes = 1, max_launches = 1, max_arguments = 1;
inline constexpr std::size_t max_registers = 1, max_value_length = 20, max_options_length = 1;
inline constexpr std::size_t max_size_macros = 1, max_device_options_length = 1;
inline constexpr Span<Spelling> vendor_spellings, vendor_aliases, device_aliases;
inline constexpr Span<std::string_view> required_extensions, compared_drivers;
inline constexpr Span<Group> groups;

}  // namespace detail

}  // namespace tunesmith
