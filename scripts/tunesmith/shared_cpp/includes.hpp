#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "checksum.hpp"
#include "files.hpp"
#include "lexing.hpp"
#include "macros.hpp"

namespace tunesmith {

namespace detail {

/// The macro of an include guard that wraps the whole text; else empty.
inline std::string guard_of(std::string_view text) {
  const Directive opening = next_directive(text, 0), defining = next_directive(text, opening.end);
  const std::string name(word_at(defining.rest, 0));
  std::string test(opening.rest);
  for (const char letter : {' ', '\t', '(', ')'}) {
    test.erase(std::remove(test.begin(), test.end(), letter), test.end());
  }
  const bool opens =
      opening.verb == "ifndef" ? test == name : opening.verb == "if" && test == "!defined" + name;
  if (!opens || defining.verb != "define" || skip_spacing(text, 0) != opening.start) return {};
  int depth = 1;
  for (Directive each = defining; each.start < text.size(); each = next_directive(text, each.end)) {
    depth += (each.verb.substr(0, 2) == "if") - (each.verb == "endif");
    if (depth == 1 && each.verb.substr(0, 2) == "el") break;
    if (depth == 0) return skip_spacing(text, each.end) == text.size() ? name : "";
  }
  return {};
}

/// Replaces #include lines, whatever conditions they stand under. A missing file's line stays.
class IncludeInliner {
 public:
  static constexpr const char* too_long = "its text is longer than 16 MiB";
  static constexpr std::size_t most_file_bytes = std::size_t{16} << 20;

  std::vector<std::filesystem::path> folders;
  const std::map<std::string, std::string>* embedded = nullptr;  // given to clCompileProgram
  Macros macros;
  bool skips_repeats = false;  // of a guarded file, where the compiler is sure to skip them too
  std::size_t most_bytes = most_file_bytes;

  std::string source;
  const char* doubt = nullptr;

  /// A `guard` that wraps the text counts as no condition.
  void append(std::string_view text, const std::filesystem::path& folder,
              std::string_view guard = {}) {
    std::size_t copied = 0;
    int depth = 0;
    for (Directive each = next_directive(text, 0); each.start < text.size() && !doubt;
         each = next_directive(text, each.end)) {
      depth += each.verb.substr(0, 2) == "if";
      if (depth != 1 || guard.empty()) follow_condition(each);
      depth -= each.verb == "endif";
      if (each.verb == "define" || each.verb == "undef") follow_macro(each);
      if (each.verb.substr(0, 7) != "include") continue;

      const std::string written = bracketed(each.rest);
      const std::string named =
          written.empty() ? bracketed(macros.expanded(each.rest).value_or("")) : written;
      source += text.substr(copied, each.start - copied);
      copied = each.start;
      if (each.verb == "include" && !named.empty() &&
          include(named.substr(1, named.size() - 2), named[0] == '<' ? "" : folder)) {
        copied = written.empty() ? each.end : each.end - each.rest.size() + written.size();
      } else if (written.empty() || each.verb != "include") {
        doubt = "the name of a file that it includes is known only to the compiler";
      }
    }
    source += text.substr(copied);
  }

  /// `beside` is the folder of the file that includes it.
  bool include(const std::string& name, const std::filesystem::path& beside) {
    const File& file = read(name, beside);
    if (file.id.empty()) return false;
    if (source.size() > most_bytes) doubt = too_long;
    const bool is_guarded = guards(file);
    if (is_guarded) {
      std::vector<std::vector<int>>& earlier = included_under_[file.id];
      const auto holds_here = [&](const std::vector<int>& each) {
        return each.size() <= branches_.size() &&
               std::equal(each.begin(), each.end(), branches_.begin());
      };
      if (skips_repeats && std::any_of(earlier.begin(), earlier.end(), holds_here)) return true;
      earlier.push_back(branches_);
    }
    // Where a guard ends the recursion, the compiler never reaches this line.
    if (std::count(open_.begin(), open_.end(), file.id) == 2) {
      source += "#error a file includes itself\n";
      return true;
    }
    open_.push_back(file.id);
    append(file.text, file.folder, is_guarded ? std::string_view(file.guard) : "");
    open_.pop_back();
    return true;
  }

 private:
  struct File {
    std::string id, text, guard;  // no id: there is no such file
    std::filesystem::path folder;
  };

  const File& read(const std::string& name, const std::filesystem::path& beside) {
    const auto [known, is_new] = files_.emplace(std::pair(name, beside.string()), File{});
    File& file = known->second;
    std::filesystem::path path;
    const std::optional<std::string> text = is_new ? find(name, beside, path) : std::nullopt;
    if (!text) return file;
    const std::string id = checksum(*text);
    std::string body = text->substr(text->rfind("\xEF\xBB\xBF", 0) == 0 ? 3 : 0);
    if (const std::size_t once = body.find("#pragma once"); once != body.npos) {
      body.erase(once, 12);
      body = "#ifndef ONCE_" + id + "\n#define ONCE_" + id + '\n' + body + "\n#endif";
    }
    return file = {id, body + '\n', guard_of(body), path.parent_path()};
  }

  std::optional<std::string> find(const std::string& name, const std::filesystem::path& beside,
                                  std::filesystem::path& path) {
    std::optional<std::string> text;
    if (embedded && embedded->count(name)) return embedded->at(name);
    if (!beside.empty() && (text = read_file(path = beside / name, most_file_bytes))) return text;
    for (const std::filesystem::path& folder : folders) {
      if ((text = read_file(path = folder / name, most_file_bytes))) break;
    }
    // Drivers search the current folder too, some first and some last.
    const std::filesystem::path here = std::filesystem::path(".") / name;
    const std::optional<std::string> nearby = read_file(here, most_file_bytes);
    if (text && nearby && text != nearby) doubt = "two files have a name that it includes";
    if (!text) path = here;
    return text ? text : nearby;
  }

  /// Whether its guard is defined by this file alone, and stays so.
  bool guards(const File& file) const {
    if (file.guard.empty() || undefined_.count(file.guard)) return false;
    return included_under_.count(file.id) || !macros.may_be_defined(file.guard);
  }

  void follow_condition(const Directive& line) {
    const std::string_view start = line.verb.substr(0, 2);
    if ((start == "el" || line.verb == "endif") && !branches_.empty()) branches_.pop_back();
    if (start == "if" || start == "el") branches_.push_back(++branch_count_);
    if (line.verb == "ifndef" && macros.is_defined(line.rest)) dead_.insert(branch_count_);
  }

  void follow_macro(const Directive& line) {
    const auto is_dead = [&](int branch) { return dead_.count(branch) > 0; };
    if (std::any_of(branches_.begin(), branches_.end(), is_dead)) return;
    if (line.verb == "define") return macros.define(line.rest, branches_.empty());
    macros.undefine(line.rest, branches_.empty());
    undefined_.emplace(line.rest);
  }

  /// The "name" or <name> that a text begins with; else empty.
  static std::string bracketed(std::string_view text) {
    if (text.empty() || (text[0] != '<' && text[0] != '"')) return {};
    const std::size_t close = text.find(text[0] == '<' ? '>' : '"', 1);
    return std::string(text.substr(0, close == text.npos ? 0 : close + 1));
  }

  std::map<std::pair<std::string, std::string>, File> files_;
  std::vector<std::string> open_;
  std::vector<int> branches_;  // the open ones of all conditions, each with a number of its own
  int branch_count_ = 0;
  std::set<int> dead_;
  std::map<std::string, std::vector<std::vector<int>>> included_under_;
  std::set<std::string> undefined_;
};

}  // namespace detail

}  // namespace tunesmith
