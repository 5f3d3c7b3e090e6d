#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "build_options.hpp"
#include "opencl.hpp"
#include "tokens.hpp"

namespace tunesmith {

/// Macros of the user's own, by name.
using Defines = std::map<std::string, std::string>;

namespace detail {

/// The user's define of this name, which may have parameters as in `F(x)`.
inline const Defines::value_type* find_define(const Defines& defines, std::string_view name) {
  for (const auto& each : defines) {
    if (trim(std::string_view(each.first).substr(0, each.first.find('('))) == name) return &each;
  }
  return nullptr;
}

/// Each line that would give one of the defines another value becomes an #error. Only the compiler
/// knows which lines count: a default under #ifndef does not.
inline std::string refusing_overrides(std::string_view source, const Defines& defines) {
  const std::vector<std::string_view> tokens = tokens_of(source);
  const auto offset = [&](std::string_view token) {
    return static_cast<std::size_t>(token.data() - source.data());
  };
  std::string text;
  std::size_t copied = 0;
  for (std::size_t i = 1; i + 1 < tokens.size(); ++i) {
    if (tokens[i - 1] != "#" || (tokens[i] != "define" && tokens[i] != "undef")) continue;
    const auto* own = find_define(defines, tokens[i + 1]);
    if (!own) continue;
    const std::string_view rest = source.substr(offset(tokens[i + 1]));
    if (trim(rest.substr(0, rest.find('\n'))) == trim(own->first + ' ' + own->second) &&
        tokens[i] == "define") {
      continue;
    }
    text.append(source.substr(copied, offset(tokens[i]) - copied));
    text += "error your define cannot take effect, since the source or its spec sets";
    copied = offset(tokens[i]) + tokens[i].size();
  }
  return text.append(source.substr(copied));
}

/// Text in the source needs no quoting, which drivers' option parsers disagree about.
inline std::string with_defines(std::string_view source, std::string_view options,
                                const Defines& defines) {
  for (const BuildOption& option : read_options(options)) {
    if (option.flag != "-D" || !find_define(defines, option.name())) continue;
    throw Error("the define `" + option.name() + "` is in the build options too; give it once");
  }
  std::string text;
  for (const auto& [name, value] : defines) {
    const std::string line = "#define " + name + ' ' + value;
    if (line.find_first_of("\r\n") != std::string::npos || line.back() == '\\') {
      throw Error("the macro `" + name + "` must be one line of text");
    }
    text += line + '\n';
  }
  return text + "#line 1\n" + refusing_overrides(source, defines);
}

/// The launch sizes follow from these names, so another value would not match them.
inline void refuse_tuned_names(const Kernel& kernel, const Defines& defines) {
  const auto refuse = [&](const auto& items, const char* kind) {
    for (const auto& each : items) {
      if (!find_define(defines, each.name)) continue;
      throw Error(std::string(kernel.key) + ": the define `" + std::string(each.name) + "` names " +
                  kind + "; remove it from RuntimeOptions::defines");
    }
  };
  refuse(kernel.parameters, "a tuned parameter");
  refuse(kernel.plan.size_macros, "a size macro");
}

}  // namespace detail

}  // namespace tunesmith
