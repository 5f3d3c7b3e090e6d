#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "tokens.hpp"

namespace tunesmith {

namespace detail {

/// Tells from a source's text which of a kernel's arguments are never read.
class OutputFinder {
 public:
  explicit OutputFinder(std::string_view source) : tokens_(tokens_of(source)) {}

  /// True only if the argument is a write-only image, or its every use is as in `out[i] = ...`.
  bool only_stores(std::string_view entry_point, std::size_t position) const {
    bool found = false;
    for (std::size_t name = 0; name < tokens_.size(); ++name) {
      if (at(name) != entry_point || at(name + 1) != "(") continue;
      const std::size_t body = past(name + 1);
      if (at(body) != "{") continue;
      if (!only_stores(name + 2, body, position)) return false;
      found = true;
    }
    return found;
  }

 private:
  std::string_view at(std::size_t index) const {
    return index < tokens_.size() ? tokens_[index] : std::string_view();
  }

  /// The index after a token, or after the bracket that closes it.
  std::size_t past(std::size_t index) const {
    int depth = 0;
    do {
      const std::string_view token = at(index++);
      depth += (token == "(" || token == "[" || token == "{") -
               (token == ")" || token == "]" || token == "}");
    } while (depth > 0 && index < tokens_.size());
    return index;
  }

  bool only_stores(std::size_t parameters, std::size_t body, std::size_t position) const {
    std::string_view name;
    bool is_write_only = false;
    for (std::size_t i = parameters, commas = 0; i + 1 < body; i = past(i)) {
      if (at(i) == "#" || at(i + 1) == "(") return false;  // macros may hide parameters
      if (at(i) == ",") ++commas;
      if (commas != position) continue;
      is_write_only = is_write_only || at(i) == "write_only" || at(i) == "__write_only";
      name = at(i);
    }
    bool is_stored = is_write_only;
    for (std::size_t i = body, end = past(body); i < end && !is_write_only; ++i) {
      if (at(i) != name) continue;
      const std::size_t sign = past(i + 1);
      if (at(i + 1) != "[" || at(sign) != "=" || at(sign + 1) == "=") return false;
      is_stored = true;
    }
    return is_stored;
  }

  std::vector<std::string_view> tokens_;
};

}  // namespace detail

}  // namespace tunesmith
