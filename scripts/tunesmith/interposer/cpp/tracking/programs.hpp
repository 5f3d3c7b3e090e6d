// Follow each program from its sources or binaries to what was built.
#pragma once

#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>

namespace interposer {

struct ProgramNotes;  // what the recorder, or the tuned launcher, keeps of a build

struct Build {
  std::string source, options;  // as program_text gives them
  std::string key;              // empty if there is a doubt
  const char* doubt = nullptr;
  bool joins_units = false;            // then the text is close to what was built, but not the same
  bool is_cached_with_source = false;  // by PyOpenCL, where we can find it again
  mutable std::shared_ptr<ProgramNotes> notes{};
};

/// The program's latest build. It has a doubt if we did not see where the program came from.
std::shared_ptr<const Build> build_of(cl_program program);

/// Empty unless it finds what a built binary was made from. Only the recorder searches, since that
/// costs builds; what it has found is remembered.
using SourceSearch = std::string(cl_program program, std::string_view binary, const char* options);
inline SourceSearch* source_search = nullptr;

}  // namespace interposer
