#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tunesmith {

namespace detail {

/// One option of a build. `build_options.py` is the same reader in Python.
struct BuildOption {
  std::string text;      // as it was written
  std::string flag;      // -D, -U, -I or -include; empty for any other option
  std::string argument;  // without its quoting
  bool is_portable;      // all drivers read it alike; they disagree about quoting

  /// Of a macro: its name, with its parameters if it has any.
  std::string head() const { return argument.substr(0, argument.find('=')); }
  std::string name() const { return argument.substr(0, argument.find_first_of("(=")); }
  std::string body() const {
    const std::size_t sign = argument.find('=');
    return sign == argument.npos ? "1" : argument.substr(sign + 1);
  }
};

/// Without quoting, or with just double quotes around the whole or around what follows a `=`.
inline bool is_portable_word(std::string_view word) {
  const std::size_t quote = word.find('"');
  if (word.find_first_of("'\\") != word.npos) return false;
  if (quote == word.npos) return true;
  return (quote == 0 || word[quote - 1] == '=') && word.find('"', quote + 1) == word.size() - 1;
}

/// Splits at white space that is neither in double quotes nor after a backslash.
inline std::vector<BuildOption> option_words(std::string_view options) {
  const auto is_among = [](char c, std::string_view set) { return set.find(c) != set.npos; };
  std::vector<BuildOption> words;
  for (std::size_t at = 0; at < options.size(); ++at) {
    BuildOption word{{}, {}, {}, true};
    const std::size_t start = at;
    bool in_quotes = false;
    for (; at < options.size() && (in_quotes || !is_among(options[at], " \t\r\n")); ++at) {
      const char letter = options[at];
      const bool escapes =
          letter == '\\' && at + 1 < options.size() && is_among(options[at + 1], "\\\" ");
      if (letter != '"') word.argument += options[escapes ? ++at : at];
      in_quotes ^= letter == '"';
    }
    word.text = options.substr(start, at - start);
    word.is_portable = is_portable_word(word.text);
    if (at > start) words.push_back(word);
  }
  return words;
}

inline std::vector<BuildOption> read_options(std::string_view options) {
  const auto is_joined = [](const std::string& it) {
    return it == "-D" || it == "-U" || it == "-I";
  };
  const std::vector<BuildOption> words = option_words(options);
  std::vector<BuildOption> found;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string& bare = word->argument;
    if ((is_joined(bare) || bare == "-include") && word + 1 != words.end()) {
      const BuildOption& first = *word++;
      found.push_back({first.text + ' ' + word->text, bare, word->argument,
                       first.is_portable && word->is_portable});
    } else if (bare.size() > 2 && is_joined(bare.substr(0, 2))) {
      found.push_back({word->text, bare.substr(0, 2), bare.substr(2), word->is_portable});
    } else {
      found.push_back({word->text, {}, {}, word->is_portable});
    }
  }
  return found;
}

/// At a line break or a tab alone, NVIDIA's driver does not split, and loses the next option.
inline bool is_split_without_a_space(std::string_view options) {
  for (std::size_t at = 0; (at = options.find_first_of("\t\r\n", at)) != options.npos;) {
    const std::size_t after = options.find_first_not_of("\t\r\n", at);
    const auto is_text = [&](std::size_t place) {
      return place < options.size() && options[place] != ' ';
    };
    if (at > 0 && is_text(at - 1) && is_text(after)) return true;
    at = after;
  }
  return false;
}

}  // namespace detail

}  // namespace tunesmith
