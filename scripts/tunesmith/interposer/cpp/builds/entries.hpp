// What is kept of a build: its binary, and the answers that a binary alone would get wrong.
#pragma once

#include <CL/cl.h>

#include <map>
#include <optional>
#include <string>

namespace interposer {

struct Answer {
  cl_int code;
  std::string bytes;

  /// As one of the clGet...Info functions gives it.
  cl_int give(size_t room, void* answer, size_t* size) const;
};

struct BuildEntry {
  std::string binary;
  std::map<std::string, Answer> answers;  // by question
};

std::string build_question(cl_uint what);
/// Its answer is the kernel's place among those of clCreateKernelsInProgram, in digits.
std::string place_question(const std::string& kernel);
std::string attributes_question(const std::string& kernel);
std::string argument_question(const std::string& kernel, cl_uint index, cl_uint what);

/// Empty if the build depends on something that no key can hold. It may throw tunesmith::Error.
std::string key_of_build(cl_device_id device, const std::string& source, const char* options);

std::optional<BuildEntry> read_entry(const std::string& key);

/// Of a program that has just been built from its source. It may throw tunesmith::Error.
void write_entry(const std::string& key, cl_program program, cl_device_id device);

}  // namespace interposer
