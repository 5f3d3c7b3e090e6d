// Follow each program from its sources or binaries to what was built.
#pragma once

#include <CL/cl.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace interposer {

struct ProgramNotes;  // what the recorder, or the tuned launcher, keeps of a build

struct Build {
  std::string source, options;  // as program_text gives them
  std::string key;              // empty if there is a doubt
  const char* doubt = nullptr;
  bool joins_units = false;  // then the text is close to what was built, but not the same
  std::shared_ptr<ProgramNotes> notes;
};

/// The program's latest build. It has a doubt if we did not see where the program came from.
std::shared_ptr<const Build> build_of(cl_program program);

/// Each library defines this. It calls `run_build` once, which is the program's own call.
void around_build(cl_program program, Build& build, const std::function<void()>& run_build);

/// Each library defines this too. Empty unless it finds what the built binary was made from.
std::string search_source(cl_program program, std::string_view binary, const char* options);

}  // namespace interposer
