#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "build_options.hpp"
#include "checksum.hpp"
#include "includes.hpp"

namespace tunesmith {

namespace detail {

/// A program as one text, with every file that it may include, and the options that remain.
struct ProgramText {
  std::string source, options;
  const char* doubt = nullptr;  // why the text may not be what the driver builds

  /// Names it in recordings and tables. Where the included files lie does not count.
  std::string key() const { return checksum(options + '\0' + source); }
};

inline ProgramText inlined(IncludeInliner inliner, std::string_view source,
                           std::string_view options) {
  std::string remaining;
  std::vector<std::string> first_files;
  for (const BuildOption& option : read_options(options)) {
    if (option.flag == "-include") {
      first_files.push_back(option.argument);
    } else if (option.flag == "-I") {
      inliner.folders.emplace_back(option.argument);
    } else {
      remaining += (remaining.empty() ? "" : " ") + option.text;
    }
    if (option.flag == "-D") inliner.macros.define(option.head() + ' ' + option.body(), true);
    if (option.flag == "-U") inliner.macros.undefine(option.argument, true);
  }
  for (const std::string& name : first_files) {
    if (!inliner.include(name, {})) inliner.doubt = "the file of its -include option is missing";
  }
  inliner.append(source, {});
  return {std::move(inliner.source), remaining, inliner.doubt};
}

inline ProgramText program_text(std::string_view source, std::string_view options,
                                const std::map<std::string, std::string>& embedded = {}) {
  source = source.substr(0, source.find('\0'));
  // PyOpenCL ends each text that it means to cache with a line that has a random name.
  source = source.substr(0, source.rfind("\n\n__constant int pyopencl_defeat_cache_"));
  if (source.substr(0, 3) == "\xEF\xBB\xBF") source.remove_prefix(3);

  // Stored keys count every repeat of a guarded file, so repeats go only where they pile up.
  IncludeInliner with_repeats, without_repeats;
  with_repeats.embedded = without_repeats.embedded = &embedded;
  with_repeats.most_bytes = std::size_t{2} << 20;
  without_repeats.skips_repeats = true;
  ProgramText result = inlined(with_repeats, source, options);
  if (result.doubt == IncludeInliner::too_long) result = inlined(without_repeats, source, options);

  if (result.source.find("__has_include") != std::string::npos) {
    result.doubt = "it asks which files exist, with __has_include";
  }
  if (is_split_without_a_space(options)) {
    result.doubt = "drivers misread its build options, since two have no space between them";
  }
  return result;
}

}  // namespace detail

}  // namespace tunesmith
