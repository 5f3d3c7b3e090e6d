// Find the source of a binary that the program cached when we were not watching. A text counts
// only if building it gives that very binary.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "chain/hooks.hpp"
#include "files.hpp"
#include "observer/clock.hpp"
#include "program_binaries.hpp"
#include "tracking/programs.hpp"

namespace interposer {
namespace {

namespace fs = std::filesystem;
using tunesmith::detail::info;
using tunesmith::detail::read_file;

constexpr std::size_t most_entries = 5000, most_builds = 4, most_file_bytes = std::size_t{1} << 27;
constexpr std::size_t most_serial_bytes = 8;
constexpr int most_depth = 3;

void add_kernel_files(const fs::path& folder, std::set<std::string>& texts) {
  std::error_code error;
  const auto options = fs::directory_options::skip_permission_denied;
  fs::recursive_directory_iterator each(folder, options, error), end;
  for (std::size_t seen = 0; each != end && seen < most_entries; each.increment(error), ++seen) {
    const fs::path& path = each->path();
    if (each.depth() >= most_depth || path.filename().c_str()[0] == '.') {
      each.disable_recursion_pending();
    }
    if (path.extension() == ".cl") texts.insert(read_file(path, most_file_bytes).value_or(""));
  }
}

void add_string_literals(const fs::path& executable, std::set<std::string>& texts) {
  const std::string bytes = read_file(executable, most_file_bytes).value_or("");
  const auto is_text = [](unsigned char it) { return it >= ' ' || (it >= '\t' && it <= '\r'); };
  for (std::size_t at = bytes.find("kernel"); at != bytes.npos; at = bytes.find("kernel", at)) {
    std::size_t begin = at;
    while (begin > 0 && is_text(bytes[begin - 1])) --begin;
    while (at < bytes.size() && is_text(bytes[at])) ++at;
    texts.insert(bytes.substr(begin, at - begin));
  }
}

void add_named_files(std::set<std::string>& texts) {
  constexpr std::size_t most_source_bytes = std::size_t{1} << 22;
  std::ifstream command("/proc/self/cmdline");
  for (std::string word; std::getline(command, word, '\0');) {
    const std::string text = read_file(word, most_source_bytes).value_or("");
    if (text.find('\0') == text.npos) texts.insert(text);
  }
}

/// This program's own, those that its command names, and those under the current folder and
/// beside the program.
const std::set<std::string>& candidate_texts() {
  static const auto& texts = *[] {
    auto* const found = new std::set<std::string>;
    std::error_code error;
    const fs::path executable = fs::read_symlink("/proc/self/exe", error);
    add_string_literals(executable, *found);
    add_named_files(*found);
    add_kernel_files(".", *found);
    add_kernel_files(executable.parent_path(), *found);
    return found;
  }();
  return texts;
}

/// Empty if it does not build.
std::string binary_of(const std::string& source, cl_program like, const char* options) {
  const auto context = info<cl_context>(clGetProgramInfo, like, CL_PROGRAM_CONTEXT);
  const char* text = source.c_str();
  const tunesmith::ProgramHandle program(
      clCreateProgramWithSource(context, 1, &text, nullptr, nullptr));
  if (clBuildProgram(program.get(), 0, nullptr, options, nullptr, nullptr)) return {};
  const auto device = info<cl_device_id>(clGetProgramInfo, like, CL_PROGRAM_DEVICES);
  return tunesmith::detail::binary_for(program.get(), device);
}

/// Empty for other drivers, and with PoCL's cache off. Its binaries gain the code of each launch,
/// but their header names the build by a digest of the preprocessed text, options and device.
std::string_view pocl_build_digest(std::string_view binary) {
  constexpr std::size_t length = 40, newer_place = 36, older_place = 32;
  if (binary.rfind("poclbin", 0) != 0 || binary.size() < newer_place + length) return {};
  for (const std::size_t place : {newer_place, older_place}) {
    if (binary[place + 2] == '/') return binary.substr(place, length);
  }
  return {};
}

/// Intel's CPU runtime writes a serial number into each binary. So a few bytes may differ, if they
/// also differ between two builds of this one text.
bool builds_to(std::string_view binary, const std::string& source, cl_program like,
               const char* options) {
  const std::string first = binary_of(source, like, options);
  if (const auto own = pocl_build_digest(binary); !own.empty()) {
    return own == pocl_build_digest(first);
  }
  if (first.size() != binary.size()) return false;
  std::vector<std::size_t> differing;
  for (std::size_t i = 0; i < binary.size(); ++i) {
    if (first[i] != binary[i]) differing.push_back(i);
  }
  if (differing.empty() || differing.size() > most_serial_bytes) return differing.empty();
  const std::string second = binary_of(source, like, options);
  const auto varies = [&](std::size_t i) { return first[i] != second[i]; };
  return second.size() == first.size() && std::all_of(differing.begin(), differing.end(), varies);
}

std::string search_source(cl_program program, std::string_view binary, const char* options) {
  const OwnCost ours;
  try {
    std::string name =
        tunesmith::detail::info_text(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
    name = name.substr(0, name.find(';'));
    std::size_t builds = 0;
    for (const std::string& text : candidate_texts()) {
      if (text.find('{', text.find(name)) == text.npos) continue;
      if (++builds > most_builds) break;
      if (builds_to(binary, text, program, options)) return text;
    }
  } catch (const tunesmith::Error&) {  // as in a context with several devices
  }
  return {};
}

}  // namespace

void search_for_sources(Hooks&) { source_search = search_source; }

}  // namespace interposer
