#include "programs.hpp"

#include <cstdlib>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "chain/hooks.hpp"
#include "linking.hpp"
#include "origins.hpp"
#include "program_text.hpp"
#include "registry.hpp"

namespace interposer {
namespace {

constexpr const char* no_source = "it was not built from OpenCL C";
constexpr const char* no_origin =
    "it was loaded from a binary whose source is unknown; if the program keeps a cache of "
    "binaries, empty that and record again, or use --rebuild if it can fall back to its source";

struct Program {
  std::string source;
  bool is_binary = false;
  std::string unknown_binary;  // until it is built
  std::shared_ptr<Build> build;
};

using Programs = Registry<cl_program, Program>;

std::shared_ptr<Build> doubtful(const char* doubt) {
  const auto build = std::make_shared<Build>();
  build->doubt = doubt;
  return build;
}

std::shared_ptr<Build> from_source(const std::string& source, const char* options,
                                   std::map<std::string, std::string> headers = {}) {
  auto text = tunesmith::detail::program_text(source, options ? options : "", std::move(headers));
  if (text.doubt) return doubtful(text.doubt);
  const auto build = std::make_shared<Build>();
  build->key = text.key();
  build->is_cached_with_source = is_pyopencls(source);
  build->source = std::move(text.source);
  build->options = std::move(text.options);
  return build;
}

cl_uint device_count(cl_program program) {
  cl_uint count = 0;
  clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, nullptr);
  return count;
}

cl_program create_with_source(cl_context context, cl_uint count, const char** texts, Sizes lengths,
                              cl_int* error) {
  const cl_program program = clCreateProgramWithSource(context, count, texts, lengths, error);
  if (!program) return program;
  const auto state = std::make_shared<Program>();
  for (cl_uint i = 0; i < count; ++i) {
    const std::string_view text(texts[i], lengths && lengths[i] ? lengths[i] : strlen(texts[i]));
    state->source += text.substr(0, text.find_last_not_of('\0') + 1);
  }
  Programs::instance().add(program, state);
  return program;
}

cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                              Sizes sizes, const unsigned char** binaries, cl_int* statuses,
                              cl_int* error) {
  const cl_program program =
      clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, error);
  if (!program) return program;
  const auto state = std::make_shared<Program>();
  state->is_binary = true;
  for (cl_uint i = 0; i < count; ++i) {
    const std::string_view binary(reinterpret_cast<const char*>(binaries[i]), sizes[i]);
    const std::shared_ptr<Build> origin = origin_of(binary);
    const bool agrees = origin && (i == 0 || (state->build && state->build->key == origin->key));
    state->build = agrees ? origin : nullptr;
    if (!origin && i == 0) state->source = source_in_pyopencl_cache(binary);
  }
  if (!state->build && state->source.empty()) {
    state->build = doubtful(no_origin);
    if (std::getenv("TUNESMITH_REBUILD")) {
      clReleaseProgram(program);
      if (statuses) std::fill_n(statuses, count, CL_INVALID_BINARY);
      if (error) *error = CL_INVALID_BINARY;
      return nullptr;
    }
  }
  if (count == 1 && (!state->source.empty() || (state->build->doubt && source_search))) {
    state->unknown_binary.assign(binaries[0], binaries[0] + sizes[0]);
  }
  Programs::instance().add(program, state);
  return program;
}

cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices,
                     const char* options, BuildCallback callback, void* data) {
  // The callback may release the program.
  const std::shared_ptr<Program> state = Programs::instance().share(program);
  if (!state) return clBuildProgram(program, count, devices, options, callback, data);
  const std::shared_ptr<Build> before = state->build;
  // It is noted beforehand, since the callback may already create kernels.
  auto build = state->source.empty() && before ? std::make_shared<Build>(*before)
                                               : from_source(state->source, options);
  if (before && before->key != build->key && devices && count < device_count(program)) {
    build = doubtful("it was built differently for different devices");
  }
  build->notes = nullptr;
  state->build = build;
  const cl_int code = clBuildProgram(program, count, devices, options, callback, data);
  if (code != CL_SUCCESS) {
    state->build = before;
  } else if (const std::string binary = std::exchange(state->unknown_binary, {}); !binary.empty()) {
    const std::string source = state->source.empty() ? source_search(program, binary, options) : "";
    if (!source.empty()) state->build = from_source(source, options);
    if (!state->build->doubt) remember_origin(binary, *state->build);
  }
  return code;
}

cl_int compile_program(cl_program program, cl_uint count, const cl_device_id* devices,
                       const char* options, cl_uint header_count, const cl_program* headers,
                       const char** names, BuildCallback callback, void* data) {
  Program* const state = Programs::instance().find(program);
  if (state && !state->is_binary) {
    std::map<std::string, std::string> texts;
    for (cl_uint i = 0; headers && names && i < header_count; ++i) {
      const Program* const header = Programs::instance().find(headers[i]);
      if (header && names[i]) texts.emplace(names[i], header->source);
    }
    state->build = from_source(state->source, options, std::move(texts));
  }
  return clCompileProgram(program, count, devices, options, header_count, headers, names, callback,
                          data);
}

cl_program link_program(cl_context context, cl_uint count, const cl_device_id* devices,
                        const char* options, cl_uint unit_count, const cl_program* units,
                        BuildCallback callback, void* data, cl_int* error) {
  const cl_program program =
      clLinkProgram(context, count, devices, options, unit_count, units, callback, data, error);
  if (!program) return program;
  std::vector<std::shared_ptr<const Build>> builds;
  for (cl_uint i = 0; i < unit_count; ++i) builds.push_back(build_of(units[i]));
  const auto state = std::make_shared<Program>();
  state->build = std::make_shared<Build>(linked(builds, options ? options : ""));
  Programs::instance().add(program, state);
  return program;
}

/// A program that asks for its binaries means to load them in a later run.
cl_int get_program_info(cl_program program, cl_uint what, size_t room, void* answer, size_t* size) {
  const cl_int code = clGetProgramInfo(program, what, room, answer, size);
  if (code != CL_SUCCESS || what != CL_PROGRAM_BINARIES || !answer) return code;
  const std::shared_ptr<const Build> build = build_of(program);
  if (build->doubt) return code;
  std::vector<size_t> sizes(std::min<size_t>(device_count(program), room / sizeof(char*)));
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizes.size() * sizeof(size_t), sizes.data(),
                   nullptr);
  const auto* const binaries = static_cast<const char* const*>(answer);
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (binaries[i] && sizes[i]) remember_origin({binaries[i], sizes[i]}, *build);
  }
  return code;
}

}  // namespace

std::shared_ptr<const Build> build_of(cl_program program) {
  const Program* const state = Programs::instance().find(program);
  return state && state->build ? state->build : doubtful(no_source);
}

void track_programs(Hooks& hooks) {
  hooks.add<clCreateProgramWithSource>(create_with_source);
  hooks.add<clCreateProgramWithBinary>(create_with_binary);
  hooks.add<clBuildProgram>(build_program);
  hooks.add<clCompileProgram>(compile_program);
  hooks.add<clLinkProgram>(link_program);
  hooks.add<clGetProgramInfo>(get_program_info);
  hooks.add<clRetainProgram>(Programs::retain<clRetainProgram>);
  hooks.add<clReleaseProgram>(Programs::release<clReleaseProgram>);
}

}  // namespace interposer
