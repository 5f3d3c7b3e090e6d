#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace tunesmith {

namespace detail {

constexpr bool is_word_character(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

inline std::size_t skip_blanks(std::string_view text, std::size_t at) {
  return std::min(text.find_first_not_of(" \t", at), text.size());
}

/// The word that starts at `at`; empty if none does.
inline std::string_view word_at(std::string_view text, std::size_t at) {
  std::size_t end = at;
  while (end < text.size() && is_word_character(text[end])) ++end;
  return text.substr(at, end - at);
}

inline bool starts_comment(std::string_view text, std::size_t at) {
  return text[at] == '/' && at + 1 < text.size() && (text[at + 1] == '/' || text[at + 1] == '*');
}

/// The end of the comment, literal, word, line splice or single character that starts at `at`.
inline std::size_t end_of_token(std::string_view text, std::size_t at) {
  const char first = text[at];
  if (is_word_character(first)) return at + word_at(text, at).size();
  if (starts_comment(text, at)) {
    if (text[at + 1] == '/') return std::min(text.find('\n', at), text.size());
    return std::min(text.find("*/", at + 2), text.size() - 2) + 2;
  }
  if (first == '\\' && text.substr(at, 2) == "\\\n") return at + 2;
  if (first == '\\' && text.substr(at, 3) == "\\\r\n") return at + 3;
  if (first != '"' && first != '\'') return at + 1;
  for (++at; at < text.size() && text[at] != first && text[at] != '\n';) {
    at += text[at] == '\\' ? 2u : 1u;
  }
  return at < text.size() && text[at] == first ? at + 1 : std::min(at, text.size());
}

/// Whether the token at `at` only separates others.
inline bool is_spacing(std::string_view text, std::size_t at) {
  return starts_comment(text, at) ||
         std::string_view(" \t\r\n\f\v\\").find(text[at]) != std::string_view::npos;
}

/// Where the next token that is not spacing starts.
inline std::size_t skip_spacing(std::string_view text, std::size_t at) {
  while (at < text.size() && is_spacing(text, at)) at = end_of_token(text, at);
  return at;
}

/// A line of the preprocessor's. Past the last one, `start` is the text's size.
struct Directive {
  std::size_t start, end;  // from the `#` to the end of its last token
  std::string_view verb, rest;
};

/// The first from `at` on, which must be no further into its line than a `#` would be.
inline Directive next_directive(std::string_view text, std::size_t at) {
  for (bool line_is_blank = true; at < text.size(); at = end_of_token(text, at)) {
    if (text[at] == '#' && line_is_blank) break;
    line_is_blank = text[at] == '\n' || (line_is_blank && is_spacing(text, at));
  }
  if (at == text.size()) return {at, at, {}, {}};
  const std::size_t verb_start = skip_blanks(text, at + 1);
  const std::string_view verb = word_at(text, verb_start);
  const std::size_t rest = skip_blanks(text, verb_start + verb.size());
  std::size_t end = rest;
  for (std::size_t token = rest; token < text.size() && text[token] != '\n';) {
    const bool counts = !is_spacing(text, token);
    token = end_of_token(text, token);
    if (counts) end = token;
  }
  return {at, end, verb, text.substr(rest, end - rest)};
}

}  // namespace detail

}  // namespace tunesmith
