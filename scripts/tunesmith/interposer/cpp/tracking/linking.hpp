// One text for a program that was compiled in units and linked.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "program_text.hpp"
#include "programs.hpp"

namespace interposer {

/// Moves the -D options of a unit into its text, so that they reach no other unit.
inline tunesmith::detail::ProgramText with_own_macros(const Build& unit) {
  std::string before, after, options;
  for (const auto& option : tunesmith::detail::read_options(unit.options)) {
    if (option.flag == "-D" && option.is_portable) {
      before += "#define " + option.head() + ' ' + option.body() + '\n';
      after += "#undef " + option.name() + '\n';
    } else {
      options += (options.empty() ? "" : " ") + option.text;
    }
  }
  return {before + unit.source + '\n' + after, options};
}

inline Build linked(const std::vector<std::shared_ptr<const Build>>& units,
                    const std::string& link_options) {
  Build whole;
  tunesmith::detail::ProgramText text;
  for (const auto& unit : units) {
    const auto part =
        units.size() > 1 ? with_own_macros(*unit) : decltype(text){unit->source, unit->options};
    if (!text.source.empty() && part.options != text.options) {
      whole.doubt = "its units were compiled with different options";
    }
    text.source += part.source;
    text.options = part.options;
    whole.joins_units |= units.size() > 1 || unit->joins_units;
  }
  for (const auto& option : tunesmith::detail::read_options(link_options)) {
    if (option.text.rfind("-cl-", 0) == 0 && text.options.find(option.text) == std::string::npos) {
      whole.doubt = "it was linked with options that it was not compiled with";
    }
  }
  for (const auto& unit : units) {
    if (unit->doubt) whole.doubt = unit->doubt;
  }
  if (!whole.doubt) whole.key = text.key();
  whole.source = std::move(text.source);
  whole.options = std::move(text.options);
  return whole;
}

}  // namespace interposer
