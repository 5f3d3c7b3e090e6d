#pragma once

#include <cstddef>
#include <string_view>

namespace tunesmith {

namespace detail {

inline constexpr std::string_view blanks = " \t\n\v\f\r";

constexpr std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

}  // namespace detail

}  // namespace tunesmith
