#include "kernels.hpp"

#include "chain/hooks.hpp"
#include "generations.hpp"

namespace interposer {
namespace {

// Calls through such a function never pass us.
std::atomic<bool> sets_arguments_unseen{false};

void add_kernel(cl_kernel kernel, std::shared_ptr<const Build> build,
                const KernelObject* original = nullptr) {
  const auto state = std::make_shared<KernelObject>();
  state->build = std::move(build);
  size_t length = 0;
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, nullptr, &length);
  std::string name(length, '\0');
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, length, name.data(), nullptr);
  state->name = name.c_str();
  cl_uint count = 0;
  clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr);
  state->arguments.resize(count);
  if (original) {
    state->lasting_reason = original->lasting_reason.load();
    state->arguments = original->arguments;
    state->version = original->version;
    state->has_exec_info = original->has_exec_info;
  }
  Kernels::instance().add(kernel, state);
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* error) {
  const cl_kernel kernel = clCreateKernel(program, name, error);
  if (kernel) add_kernel(kernel, build_of(program));
  return kernel;
}

cl_int create_kernels(cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count) {
  cl_uint own_count = 0;
  if (!count) count = &own_count;
  const cl_int code = clCreateKernelsInProgram(program, room, kernels, count);
  for (cl_uint i = 0; code == CL_SUCCESS && kernels && i < *count; ++i) {
    add_kernel(kernels[i], build_of(program));
  }
  return code;
}

cl_kernel clone_kernel(cl_kernel original, cl_int* error) {
  const cl_kernel kernel = clCloneKernel(original, error);
  const KernelObject* const state = Kernels::instance().find(original);
  if (kernel && state) add_kernel(kernel, state->build, state);
  return kernel;
}

inline bool holds(const KernelArgument& argument, size_t size, const void* value) {
  const auto kind = value ? KernelArgument::bytes_given : KernelArgument::size_given;
  if (argument.kind != kind || argument.size != size) return false;
  if (!value) return true;
  const void* handle;
  if (size != sizeof handle) return std::memcmp(argument.bytes.data(), value, size) == 0;
  std::memcpy(&handle, value, sizeof handle);
  return handle == argument.as<const void*>() && argument.generation == generation_of(handle);
}

void note_argument(KernelObject& state, cl_uint index, KernelArgument::Kind kind, size_t size = 0,
                   const void* value = nullptr) {
  KernelArgument& argument = state.arguments[index];
  argument.kind = kind;
  argument.size = size;
  argument.bytes.assign(value ? static_cast<const char*>(value) : "", value ? size : 0);
  argument.generation = generation_of(argument.as<const void*>());
  argument.version = ++state.version;
}

inline KernelObject* kernel_with_argument(cl_kernel kernel, cl_uint index) {
  KernelObject* const state = Kernels::instance().find(kernel);
  return state && index < state->arguments.size() ? state : nullptr;
}

/// Many programs set every argument before every launch. The driver gets only those that change.
cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  KernelObject* const state = kernel_with_argument(kernel, index);
  if (!state) return clSetKernelArg(kernel, index, size, value);
  if (holds(state->arguments[index], size, value) && !sets_arguments_unseen) return CL_SUCCESS;
  const cl_int code = clSetKernelArg(kernel, index, size, value);
  if (code != CL_SUCCESS) {  // drivers differ in whether the earlier value still holds
    note_argument(*state, index, KernelArgument::unset);
  } else {
    const auto kind = value ? KernelArgument::bytes_given : KernelArgument::size_given;
    note_argument(*state, index, kind, size, value);
  }
  return code;
}

cl_int set_shared_pointer(cl_kernel kernel, cl_uint index, const void* pointer) {
  if (KernelObject* const state = kernel_with_argument(kernel, index)) {
    note_argument(*state, index, KernelArgument::shared_pointer);
  }
  return clSetKernelArgSVMPointer(kernel, index, pointer);
}

cl_int set_exec_info(cl_kernel kernel, cl_uint what, size_t size, const void* value) {
  if (KernelObject* const state = Kernels::instance().find(kernel)) {
    state->has_exec_info = true;
    ++state->version;
  }
  return clSetKernelExecInfo(kernel, what, size, value);
}

void* noting_bypass(const char* name, void* function) {
  if (function && std::strncmp(name, "clSetKernel", 11) == 0) sets_arguments_unseen = true;
  if (function && std::strncmp(name, "clCreateCommandQueue", 20) == 0) creates_queues_unseen = true;
  return function;
}

void* extension_function(const char* name) {
  return noting_bypass(name, clGetExtensionFunctionAddress(name));
}

void* platform_extension_function(cl_platform_id platform, const char* name) {
  return noting_bypass(name, clGetExtensionFunctionAddressForPlatform(platform, name));
}

}  // namespace

const char* KernelObject::doubt() const {
  if (build->doubt) return build->doubt;
  if (has_exec_info) return "it uses clSetKernelExecInfo";
  if (sets_arguments_unseen) return "the program sets arguments through an extension";
  for (const KernelArgument& argument : arguments) {
    if (argument.kind == KernelArgument::unset) return "an argument is not set";
    if (argument.kind == KernelArgument::shared_pointer) return "it takes shared virtual memory";
  }
  return nullptr;
}

void track_kernels(Hooks& hooks) {
  hooks.add<clCreateKernel>(create_kernel);
  hooks.add<clCreateKernelsInProgram>(create_kernels);
  hooks.add<clCloneKernel>(clone_kernel);
  hooks.add<clRetainKernel>(Kernels::retain<clRetainKernel>);
  hooks.add<clReleaseKernel>(Kernels::release<clReleaseKernel>);
  hooks.add<clSetKernelArg>(set_argument);
  hooks.add<clSetKernelArgSVMPointer>(set_shared_pointer);
  hooks.add<clSetKernelExecInfo>(set_exec_info);
  hooks.add<clReleaseMemObject>(ending_generation<clReleaseMemObject>);
  hooks.add<clReleaseSampler>(ending_generation<clReleaseSampler>);
  hooks.add<clCreateCommandQueue>(beginning_generation<clCreateCommandQueue>);
  hooks.add<clCreateCommandQueueWithProperties>(
      beginning_generation<clCreateCommandQueueWithProperties>);
  hooks.add<clGetExtensionFunctionAddress>(extension_function);
  hooks.add<clGetExtensionFunctionAddressForPlatform>(platform_extension_function);
}

}  // namespace interposer
