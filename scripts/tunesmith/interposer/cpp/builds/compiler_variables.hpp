// What a binary depends on besides its source, options, device and driver.
#pragma once

#include <unistd.h>

#include <set>
#include <string>
#include <string_view>

namespace interposer {

/// The variables through which drivers let users change the code that they generate.
inline std::string compiler_variables() {
  constexpr std::string_view prefixes[] = {"AMD_OCL_",
                                           "CL_CONFIG_",
                                           "CLOVER_EXTRA_",
                                           "IGC_",
                                           "POCL_EXTRA_BUILD_FLAGS",
                                           "POCL_KERNELLIB_",
                                           "POCL_LLVM_",
                                           "POCL_WORK_GROUP",
                                           "RUSTICL_FEATURES"};
  std::set<std::string_view> variables;
  for (char** each = environ; each && *each; ++each) {
    for (const std::string_view prefix : prefixes) {
      if (std::string_view(*each).substr(0, prefix.size()) == prefix) variables.insert(*each);
    }
  }
  std::string text;
  for (const std::string_view each : variables) (text += each) += '\0';
  return text;
}

}  // namespace interposer
