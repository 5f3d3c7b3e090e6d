#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include "identity.hpp"

namespace tunesmith {

namespace detail {

constexpr bool is_word_character(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (lower_case(c) >= 'a' && lower_case(c) <= 'z');
}

/// The words and the single other characters of a source, without comments and literals.
inline std::vector<std::string_view> tokens_of(std::string_view text) {
  std::vector<std::string_view> tokens;
  const auto after = [&](std::string_view end, std::size_t from) {
    return std::min(text.find(end, from), text.size()) + end.size();
  };
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    const char first = text[at];
    end = at + 1;
    if (text.substr(at, 2) == "//") {
      end = after("\n", at);
    } else if (text.substr(at, 2) == "/*") {
      end = after("*/", at + 2);
    } else if (first == '"' || first == '\'') {
      while (end < text.size() && text[end] != first && text[end] != '\n') {
        end += text[end] == '\\' ? 2u : 1u;
      }
      ++end;
    } else if (first != '\\' && blanks.find(first) == std::string_view::npos) {
      while (is_word_character(first) && end < text.size() && is_word_character(text[end])) ++end;
      tokens.push_back(text.substr(at, end - at));
    }
  }
  return tokens;
}

}  // namespace detail

}  // namespace tunesmith
