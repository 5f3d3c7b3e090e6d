#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "checksum.hpp"
#include "files.hpp"

namespace tunesmith {

namespace detail {

/// A program as one text, with every file that it may include, and the options that remain.
struct ProgramText {
  std::string source, options;
  const char* doubt = nullptr;  // why the text may not be what the driver builds

  /// Names it in recordings and tables. Where the included files lie does not count.
  std::string key() const { return checksum(options + '\0' + source); }
};

/// Splits at white space outside double quotes, and keeps the quotes.
inline std::vector<std::string> option_words(std::string_view options) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (const char letter : options) {
    if (letter == '"') quoted = !quoted;
    if (quoted || std::string_view(" \t\r\n").find(letter) == std::string_view::npos) {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

/// Replaces #include lines, whatever conditions they stand under. A missing file's line stays.
class IncludeInliner {
 public:
  std::vector<std::filesystem::path> folders;
  std::map<std::string, std::string> embedded;  // the headers given to clCompileProgram
  ProgramText result;

  void append(std::string_view text, const std::filesystem::path& folder) {
    std::size_t copied = 0;
    bool line_is_blank = true;
    for (std::size_t at = 0; at < text.size() && !result.doubt;) {
      if (const std::size_t end = end_of_comment(text, at); end != at) {
        at = end;
        continue;
      }
      const char letter = text[at];
      if (letter == '#' && line_is_blank &&
          text.substr(skip_blanks(text, at + 1), 7) == "include") {
        const std::size_t open = skip_blanks(text, skip_blanks(text, at + 1) + 7);
        const std::size_t end = std::min(text.find_first_not_of(name_letters, open), text.size());
        const bool is_macro = end > open;
        const std::string named = bracketed(
            is_macro ? definition(text.substr(open, end - open), text.substr(copied, at - copied))
                     : text.substr(open));
        if (named.empty()) {
          result.doubt = "it computes the name of a file that it includes";
          return;
        }
        result.source += text.substr(copied, at - copied);
        const std::size_t after = is_macro ? end : open + named.size();
        const std::string name = named.substr(1, named.size() - 2);
        copied = include(name, named[0] == '<' ? "" : folder) ? after : at;
        at = after;
      } else {
        at = letter == '"' || letter == '\'' ? end_of_literal(text, at) : at + 1;
      }
      line_is_blank = letter == '\n' || (line_is_blank && (letter == ' ' || letter == '\t'));
    }
    result.source += text.substr(copied);
  }

  /// `beside` is the folder of the file that includes it.
  bool include(const std::string& name, const std::filesystem::path& beside) {
    std::filesystem::path path;
    const std::optional<std::string> text = find(name, beside, path);
    if (!text) return false;
    if (result.source.size() > most_bytes) result.doubt = "its text is longer than 16 MiB";
    const std::string id = checksum(*text);
    // Where a guard ends the recursion, the compiler never reaches this line.
    if (std::count(open_.begin(), open_.end(), id) == 2) {
      result.source += "#error a file includes itself\n";
      return true;
    }
    std::string body = text->substr(text->rfind("\xEF\xBB\xBF", 0) == 0 ? 3 : 0);
    if (const std::size_t once = body.find("#pragma once"); once != body.npos) {
      body =
          "#ifndef ONCE_" + id + "\n#define ONCE_" + id + '\n' + body.erase(once, 12) + "\n#endif";
    }
    open_.push_back(id);
    append(body + '\n', path.parent_path());
    open_.pop_back();
    return true;
  }

 private:
  static constexpr std::string_view name_letters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  static constexpr std::size_t most_bytes = std::size_t{16} << 20;

  std::optional<std::string> find(const std::string& name, const std::filesystem::path& beside,
                                  std::filesystem::path& path) {
    std::optional<std::string> text;
    if (const auto found = embedded.find(name); found != embedded.end()) return found->second;
    if (!beside.empty() && (text = read_file(path = beside / name, most_bytes))) return text;
    for (const std::filesystem::path& folder : folders) {
      if ((text = read_file(path = folder / name, most_bytes))) break;
    }
    // Drivers search the current folder too, some first and some last.
    const std::filesystem::path here = std::filesystem::path(".") / name;
    const std::optional<std::string> nearby = read_file(here, most_bytes);
    if (text && nearby && text != nearby) result.doubt = "two files have a name that it includes";
    if (!text) path = here;
    return text ? text : nearby;
  }

  /// The "name" or <name> that a text begins with; else empty.
  static std::string bracketed(std::string_view text) {
    if (text.empty() || (text[0] != '<' && text[0] != '"')) return {};
    const std::size_t close = text.find_first_of(text[0] == '<' ? ">\n" : "\"\n", 1);
    return std::string(text.substr(0, close == text.npos || text[close] == '\n' ? 0 : close + 1));
  }

  /// Empty unless the options and the text so far define the macro exactly once.
  std::string definition(std::string_view macro, std::string_view latest) const {
    std::vector<std::string> found;
    for (std::string word : option_words(result.options)) {
      word.erase(std::remove(word.begin(), word.end(), '\\'), word.end());
      const std::string head = (word.rfind("-D", 0) == 0 ? "-D" : "") + std::string(macro) + '=';
      if (word.rfind(head, 0) == 0) found.push_back(word.substr(head.size()));
    }
    const std::string text = result.source + std::string(latest);
    for (auto at = text.find("define"); at != text.npos; at = text.find("define", at + 1)) {
      const std::size_t name = skip_blanks(text, at + 6);
      const std::size_t end = std::min(text.find_first_not_of(name_letters, name), text.size());
      if (text.compare(name, end - name, macro) != 0) continue;
      found.push_back(bracketed(std::string_view(text).substr(skip_blanks(text, end))));
    }
    return found.size() == 1 ? found[0] : "";
  }

  static std::size_t skip_blanks(std::string_view text, std::size_t at) {
    return std::min(text.find_first_not_of(" \t", at), text.size());
  }

  static std::size_t end_of_comment(std::string_view text, std::size_t at) {
    if (text[at] != '/') return at;
    if (text.substr(at, 2) == "//") return std::min(text.find('\n', at), text.size());
    if (text.substr(at, 2) != "/*") return at;
    return std::min(text.find("*/", at + 2), text.size() - 2) + 2;
  }

  static std::size_t end_of_literal(std::string_view text, std::size_t at) {
    const char quote = text[at++];
    while (at < text.size() && text[at] != quote && text[at] != '\n')
      at += text[at] == '\\' ? 2u : 1u;
    return at < text.size() && text[at] == quote ? at + 1 : at;
  }

  std::vector<std::string> open_;
};

inline ProgramText program_text(std::string_view source, std::string_view options,
                                std::map<std::string, std::string> embedded = {}) {
  source = source.substr(0, source.find('\0'));
  // PyOpenCL ends each text that it means to cache with a line that has a random name.
  source = source.substr(0, source.rfind("\n\n__constant int pyopencl_defeat_cache_"));
  if (source.substr(0, 3) == "\xEF\xBB\xBF") source.remove_prefix(3);

  IncludeInliner inliner;
  inliner.embedded = std::move(embedded);
  ProgramText& result = inliner.result;
  const auto unquoted = [](std::string word) {
    word.erase(std::remove(word.begin(), word.end(), '"'), word.end());
    return word;
  };
  std::vector<std::string> first_files;
  const std::vector<std::string> words = option_words(options);
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool has_next = word + 1 != words.end();
    if (*word == "-include" && has_next) {
      first_files.push_back(unquoted(*++word));
    } else if (word->rfind("-I", 0) == 0) {
      inliner.folders.emplace_back(unquoted(*word == "-I" && has_next ? *++word : word->substr(2)));
    } else {
      result.options += (result.options.empty() ? "" : " ") + *word;
    }
  }
  for (const std::string& name : first_files) {
    if (!inliner.include(name, {})) result.doubt = "the file of its -include option is missing";
  }
  inliner.append(source, {});
  if (result.source.find("__has_include") != std::string::npos) {
    result.doubt = "it asks which files exist, with __has_include";
  }
  return std::move(result);
}

}  // namespace detail

}  // namespace tunesmith
