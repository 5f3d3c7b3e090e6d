#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "lexing.hpp"

namespace tunesmith {

namespace detail {

/// The words and the single other characters of a source, without comments and literals.
inline std::vector<std::string_view> tokens_of(std::string_view text) {
  std::vector<std::string_view> tokens;
  for (std::size_t at = 0, end = 0; (at = skip_spacing(text, end)) < text.size();) {
    end = end_of_token(text, at);
    if (text[at] != '"' && text[at] != '\'') tokens.push_back(text.substr(at, end - at));
  }
  return tokens;
}

}  // namespace detail

}  // namespace tunesmith
