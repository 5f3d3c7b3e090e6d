// Cache the program's own builds. The program keeps the object that the driver made of its source,
// which stays unbuilt. A stand-in, made of the cached binary, supplies the kernels.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <memory>

#include "chain/hooks.hpp"
#include "entries.hpp"
#include "program_binaries.hpp"
#include "savings/settings.hpp"
#include "tracking/registry.hpp"

namespace interposer {
namespace {

using tunesmith::ProgramHandle;
using tunesmith::detail::info;

struct StandIn {
  ProgramHandle program;
  std::map<std::string, Answer> answers;
  mutable std::atomic<cl_uint> kernels{0};
};

struct SourceProgram {
  std::string source;
  std::shared_ptr<const StandIn> stand_in;  // other threads may ask while it is replaced
};

using SourcePrograms = Registry<cl_program, SourceProgram>;

/// A kernel keeps its program alive. The driver does that for the stand-in, and we for the
/// original.
struct StandInKernel {
  StandInKernel(cl_program program, std::shared_ptr<const StandIn> its_stand_in)
      : original(program), stand_in(std::move(its_stand_in)) {
    SourcePrograms::retain<clRetainProgram>(original);
    ++stand_in->kernels;
  }
  StandInKernel(const StandInKernel&) = delete;
  ~StandInKernel() {
    --stand_in->kernels;
    SourcePrograms::release<clReleaseProgram>(original);
  }

  const cl_program original;
  const std::shared_ptr<const StandIn> stand_in;
};

using StandInKernels = Registry<cl_kernel, StandInKernel>;

std::shared_ptr<const StandIn> stand_in_of(cl_program program) {
  SourceProgram* const state = SourcePrograms::instance().find(program);
  return state ? std::atomic_load(&state->stand_in) : nullptr;
}

cl_program create_source_program(cl_context context, cl_uint count, const char** texts,
                                 Sizes lengths, cl_int* error) {
  const cl_program program = clCreateProgramWithSource(context, count, texts, lengths, error);
  if (!program) return program;
  const auto state = std::make_shared<SourceProgram>();
  for (cl_uint i = 0; i < count; ++i) {
    state->source += lengths && lengths[i] ? std::string_view(texts[i], lengths[i]) : texts[i];
  }
  SourcePrograms::instance().add(program, state);
  return program;
}

/// Before another build. As with a driver, none is allowed while the program has kernels.
bool drop_stand_in(cl_program program) {
  const std::shared_ptr<const StandIn> stand_in = stand_in_of(program);
  if (!stand_in) return true;
  if (stand_in->kernels > 0) return false;
  std::atomic_store(&SourcePrograms::instance().find(program)->stand_in, {});
  return true;
}

/// A function of an extension would get the unbuilt original, since its calls never pass us.
std::atomic<bool> extensions_take_programs{false};

void* note_program_extension(void* function, const char* name) {
  for (const char* word : {"Program", "GlobalVariable", "FunctionPointer", "HostPipe"}) {
    if (function && std::strstr(name, word)) extensions_take_programs = true;
  }
  return function;
}

/// Null unless the program has one device, the call names no other, and the cache pays there.
cl_device_id cached_device(cl_program program, cl_uint count, const cl_device_id* devices) {
  if (extensions_take_programs) return nullptr;
  if (info<cl_uint>(clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES) != 1) return nullptr;
  const auto device = info<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES);
  const bool is_named = devices ? count == 1 && devices[0] == device : count == 0;
  return is_named && savings_for(device).builds ? device : nullptr;
}

bool load_stand_in(SourceProgram& state, cl_program program, cl_device_id device,
                   const std::string& key, const char* options) {
  // What the driver has built or compiled before would shine through.
  if (info<cl_int>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS) !=
      CL_BUILD_NONE) {
    return false;
  }
  std::optional<BuildEntry> entry = read_entry(key);
  if (!entry) return false;
  const auto context = info<cl_context>(clGetProgramInfo, program, CL_PROGRAM_CONTEXT);
  const auto stand_in = std::make_shared<StandIn>();
  stand_in->program = tunesmith::detail::built_from_binary(context, device, entry->binary, options);
  stand_in->answers = std::move(entry->answers);
  if (!stand_in->program.get()) return false;
  std::atomic_store(&state.stand_in, std::shared_ptr<const StandIn>(stand_in));
  return true;
}

cl_int build_or_load(cl_program program, cl_uint count, const cl_device_id* devices,
                     const char* options, BuildCallback callback, void* data) {
  const auto build = [&] {
    return clBuildProgram(program, count, devices, options, callback, data);
  };
  const std::shared_ptr<SourceProgram> state = SourcePrograms::instance().share(program);
  if (!state || (data && !callback) || (count == 0) != !devices) return build();
  if (!drop_stand_in(program)) return CL_INVALID_OPERATION;
  cl_device_id device = nullptr;
  const auto current_key = [&] {
    return key_of_build(device, state->source, options ? options : "");
  };
  std::string key;
  bool is_loaded = false;
  try {
    if ((device = cached_device(program, count, devices))) key = current_key();
    is_loaded = !key.empty() && load_stand_in(*state, program, device, key, options);
  } catch (const tunesmith::Error&) {
    key.clear();
  }
  if (is_loaded && callback) callback(program, data);
  if (is_loaded) return CL_SUCCESS;
  if (key.empty()) return build();

  const auto held = ProgramHandle::share(program);  // the callback may release it
  const cl_int code = build();
  try {
    // With a callback the build may still be running, and an included file may have been edited.
    const auto status =
        info<cl_int>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS);
    if (code == CL_SUCCESS && status == CL_BUILD_SUCCESS && key == current_key()) {
      write_entry(key, program, device);
    }
  } catch (const tunesmith::Error&) {  // the next run builds again
  }
  return code;
}

/// Of a kernel of a stand-in. `question` is given its name and the number of its arguments.
template <class Question>
const Answer* kept_answer(cl_kernel kernel, Question question) try {
  const StandInKernel* const state = StandInKernels::instance().find(kernel);
  if (!state) return nullptr;
  const auto& answers = state->stand_in->answers;
  const auto found = answers.find(
      question(tunesmith::detail::info_text(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME),
               info<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS)));
  return found == answers.end() ? nullptr : &found->second;
} catch (const tunesmith::Error&) {
  return nullptr;
}

/// Mesa shuffles the kernels of a binary, and programs rely on the order of their source.
void restore_order(cl_kernel* kernels, cl_uint count) {
  std::multimap<int, cl_kernel> by_place;
  for (cl_uint i = 0; i < count; ++i) {
    const Answer* const place = kept_answer(
        kernels[i], [](const std::string& name, cl_uint) { return place_question(name); });
    by_place.emplace(place ? std::atoi(place->bytes.c_str()) : 0, kernels[i]);
  }
  for (const auto& each : by_place) *kernels++ = each.second;
}

void adopt(cl_kernel kernel, cl_program original, std::shared_ptr<const StandIn> stand_in) {
  StandInKernels::instance().add(kernel, std::make_shared<StandInKernel>(original, stand_in));
}

cl_kernel create_stand_in_kernel(cl_program program, const char* name, cl_int* error) {
  const auto stand_in = stand_in_of(program);
  const cl_kernel kernel =
      clCreateKernel(stand_in ? stand_in->program.get() : program, name, error);
  if (kernel && stand_in) adopt(kernel, program, stand_in);
  return kernel;
}

cl_int create_stand_in_kernels(cl_program program, cl_uint room, cl_kernel* kernels,
                               cl_uint* count) {
  const auto stand_in = stand_in_of(program);
  if (!stand_in) return clCreateKernelsInProgram(program, room, kernels, count);
  cl_uint own_count = 0;
  if (!count) count = &own_count;
  const cl_int code = clCreateKernelsInProgram(stand_in->program.get(), room, kernels, count);
  if (code != CL_SUCCESS || !kernels) return code;
  for (cl_uint i = 0; i < *count; ++i) adopt(kernels[i], program, stand_in);
  restore_order(kernels, *count);
  return code;
}

cl_kernel clone_stand_in_kernel(cl_kernel kernel, cl_int* error) {
  const cl_kernel clone = clCloneKernel(kernel, error);
  const StandInKernel* const state = StandInKernels::instance().find(kernel);
  if (clone && state) adopt(clone, state->original, state->stand_in);
  return clone;
}

template <class Value>
Answer answer_with(Value value) {
  return {CL_SUCCESS, std::string(reinterpret_cast<const char*>(&value), sizeof value)};
}

cl_int answer_of_program(cl_program program, cl_uint what, size_t room, void* answer,
                         size_t* size) {
  const auto stand_in = stand_in_of(program);
  if (!stand_in) return clGetProgramInfo(program, what, room, answer, size);
  if (what == CL_PROGRAM_KERNEL_NAMES) {
    const auto kept = stand_in->answers.find(build_question(what));
    if (kept != stand_in->answers.end()) return kept->second.give(room, answer, size);
  }
  const bool is_of_source = what <= CL_PROGRAM_SOURCE || what == CL_PROGRAM_IL;
  const cl_int code =
      clGetProgramInfo(is_of_source ? program : stand_in->program.get(), what, room, answer, size);
  if (code == CL_SUCCESS && answer && what == CL_PROGRAM_REFERENCE_COUNT) {
    cl_uint own = 1;  // more where the driver counts kernels
    clGetProgramInfo(stand_in->program.get(), what, sizeof own, &own, nullptr);
    *static_cast<cl_uint*>(answer) += own - 1 - stand_in->kernels;
  }
  return code;
}

cl_int answer_of_build(cl_program program, cl_device_id device, cl_uint what, size_t room,
                       void* answer, size_t* size) {
  const auto stand_in = stand_in_of(program);
  if (!stand_in) return clGetProgramBuildInfo(program, device, what, room, answer, size);
  const cl_program built = stand_in->program.get();
  const auto kept = stand_in->answers.find(build_question(what));
  if (kept == stand_in->answers.end()) {
    return clGetProgramBuildInfo(built, device, what, room, answer, size);
  }
  size_t ignored;
  const cl_int code = clGetProgramBuildInfo(built, device, what, 0, nullptr, &ignored);
  return code != CL_SUCCESS ? code : kept->second.give(room, answer, size);
}

cl_int answer_of_kernel(cl_kernel kernel, cl_uint what, size_t room, void* answer, size_t* size) {
  if (what == CL_KERNEL_PROGRAM) {
    const StandInKernel* const state = StandInKernels::instance().find(kernel);
    if (state) return answer_with(state->original).give(room, answer, size);
  } else if (what == CL_KERNEL_ATTRIBUTES) {
    const auto question = [](const std::string& name, cl_uint) {
      return attributes_question(name);
    };
    if (const Answer* kept = kept_answer(kernel, question)) return kept->give(room, answer, size);
  }
  return clGetKernelInfo(kernel, what, room, answer, size);
}

cl_int answer_of_argument(cl_kernel kernel, cl_uint index, cl_uint what, size_t room, void* answer,
                          size_t* size) {
  const Answer* const kept = kept_answer(kernel, [&](const std::string& name, cl_uint count) {
    return argument_question(name, std::min(index, count), what);
  });
  return kept ? kept->give(room, answer, size)
              : clGetKernelArgInfo(kernel, index, what, room, answer, size);
}

}  // namespace

void cache_builds(Hooks& hooks) {
  if (!is_ever_on(&Savings::builds)) return;
  hooks.add<clCreateProgramWithSource>(create_source_program);
  hooks.add<clRetainProgram>(SourcePrograms::retain<clRetainProgram>);
  hooks.add<clReleaseProgram>(SourcePrograms::release<clReleaseProgram>);
  hooks.add<clBuildProgram>(build_or_load);
  hooks.add<clCompileProgram>([](cl_program program, auto... others) {
    return drop_stand_in(program) ? clCompileProgram(program, others...) : CL_INVALID_OPERATION;
  });
  hooks.add<clGetProgramInfo>(answer_of_program);
  hooks.add<clGetProgramBuildInfo>(answer_of_build);
  hooks.add<clCreateKernel>(create_stand_in_kernel);
  hooks.add<clCreateKernelsInProgram>(create_stand_in_kernels);
  hooks.add<clCloneKernel>(clone_stand_in_kernel);
  hooks.add<clRetainKernel>(StandInKernels::retain<clRetainKernel>);
  hooks.add<clReleaseKernel>(StandInKernels::release<clReleaseKernel>);
  hooks.add<clGetKernelInfo>(answer_of_kernel);
  hooks.add<clGetKernelArgInfo>(answer_of_argument);
  hooks.add<clGetExtensionFunctionAddress>([](const char* name) {
    return note_program_extension(clGetExtensionFunctionAddress(name), name);
  });
  hooks.add<clGetExtensionFunctionAddressForPlatform>([](cl_platform_id id, const char* name) {
    return note_program_extension(clGetExtensionFunctionAddressForPlatform(id, name), name);
  });
}

}  // namespace interposer
