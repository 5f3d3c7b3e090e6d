// One text for a program that was compiled in units and linked.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "program_text.hpp"
#include "programs.hpp"

namespace interposer {

/// Moves the -D options of a unit into its text, so that they reach no other unit.
inline tunesmith::detail::ProgramText with_own_macros(const Build& unit) {
  std::string before, after, options;
  const std::vector<std::string> words = tunesmith::detail::option_words(unit.options);
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (word->rfind("-D", 0) != 0) {
      options += (options.empty() ? "" : " ") + *word;
      continue;
    }
    std::string macro = *word == "-D" && word + 1 != words.end() ? *++word : word->substr(2);
    macro.erase(std::remove(macro.begin(), macro.end(), '"'), macro.end());
    const std::size_t sign = macro.find('=');
    after += "#undef " + macro.substr(0, macro.find_first_of("(=")) + '\n';
    before += "#define " + (sign == macro.npos ? macro + " 1" : macro.replace(sign, 1, " ")) + '\n';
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
  for (const std::string& word : tunesmith::detail::option_words(link_options)) {
    if (word.rfind("-cl-", 0) == 0 && text.options.find(word) == std::string::npos) {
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
