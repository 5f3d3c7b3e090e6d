#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "choice.hpp"
#include "opencl.hpp"
#include "values.hpp"

namespace tunesmith {

namespace detail {

[[noreturn]] inline void reject(const Kernel& kernel, std::string_view argument, const char* why) {
  throw Error(std::string(kernel.key) + ": the argument `" + std::string(argument) + "` " + why);
}

/// The caller's value for each of a kernel's arguments, or null where the lookup provides it.
using Matched = std::array<const Value*, max_arguments>;

inline Matched match(const Choice& choice, Arguments given) {
  const Kernel& kernel = *choice.kernel;
  Matched values{};
  for (const Named& named : given) {
    std::size_t i = 0;
    while (i < kernel.arguments.size() && kernel.arguments[i].name != named.name) ++i;
    if (i == kernel.arguments.size()) reject(kernel, named.name, "does not exist");
    if (values[i]) reject(kernel, named.name, "is given twice");
    values[i] = &named.value;
  }
  for (std::size_t i = 0; i < kernel.arguments.size(); ++i) {
    const Argument& argument = kernel.arguments[i];
    const Value* value = values[i];
    const auto require = [&](bool holds, const char* otherwise) {
      if (!holds) reject(kernel, argument.name, otherwise);
    };
    if (argument.role >= Role::computed) {
      require(!value || (argument.role == Role::computed && value->equals(choice.amounts[i])),
              "follows from the size and the configuration; leave it out");
      continue;
    }
    require(value, "is missing");
    if (argument.role == Role::given_local) {
      require(value->kind() == Value::Kind::local, "must be LocalBytes");
    } else if (argument.role == Role::memory) {
      require(value->kind() == Value::Kind::memory, "must be a cl_mem");
      if (!value->memory() || choice.amounts[i] == undefined) continue;
      const auto bytes = info<std::size_t>(clGetMemObjectInfo, value->memory(), CL_MEM_SIZE);
      require(bytes >= choice.bytes_at(i), "is smaller than its count in the spec");
    }
  }
  return values;
}

/// A built configuration, with its kernel objects and its scratch buffers.
class Executable {
 public:
  Executable(const Kernel& kernel, const ProgramHandle& program, cl_context context,
             cl_device_id device)
      : context_(context), scratch_(kernel.arguments.size()) {
    for (const Step& step : kernel.steps) {
      kernels_.push_back(create_kernel(program, step.entry_point));
      most_items_.push_back(info<std::size_t>(clGetKernelWorkGroupInfo, kernels_.back().get(),
                                              device, CL_KERNEL_WORK_GROUP_SIZE));
    }
  }

  /// A kernel that needs many registers allows smaller work-groups than its device does.
  std::size_t most_items(std::size_t step) const { return most_items_[step]; }

  bool allows(const Choice& choice) const {
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
      const std::size_t* local = choice.launch_list[i].local;
      if (local[0] * local[1] * local[2] > most_items_[i]) return false;
    }
    return true;
  }

  /// `first` and `last` receive the events of those launches; of a single launch, only `last`.
  void enqueue(cl_command_queue queue, bool in_order, const Choice& choice, const Matched& values,
               cl_event* first, cl_event* last) {
    const Kernel& kernel = *choice.kernel;
    const std::lock_guard<std::mutex> lock(mutex_);  // kernel objects hold their arguments
    const bool has_scratch = grow_scratch(choice);
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
      const Span<std::uint32_t> arguments = kernel.steps[i].arguments;
      for (std::size_t place = 0; place < arguments.size(); ++place) {
        const cl_int code = bind(choice, values, arguments[place], kernels_[i].get(), place);
        if (code == CL_SUCCESS) continue;
        check(code, "setting `" + std::string(kernel.arguments[arguments[place]].name) + "`");
      }
    }
    const auto barrier = [&] {
      if (!in_order) check(clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr), "a barrier");
    };
    if (has_scratch) {
      barrier();
      clear_scratch(queue, choice);
    }
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
      if (i > 0 || has_scratch) barrier();
      cl_event* event = i + 1 == kernels_.size() ? last : i == 0 ? first : nullptr;
      detail::enqueue(queue, kernels_[i].get(), choice.launch_list[i], event);
    }
  }

 private:
  struct Scratch {
    MemoryHandle buffer;
    std::size_t bytes = 0;
  };

  bool grow_scratch(const Choice& choice) {
    bool any = false;
    for (std::size_t i = 0; i < scratch_.size(); ++i) {
      if (choice.kernel->arguments[i].role < Role::scratch) continue;
      any = true;
      const std::size_t bytes = choice.amounts[i] ? choice.bytes_at(i) : 1;
      if (scratch_[i].bytes < bytes) scratch_[i] = {create_buffer(context_, bytes), bytes};
    }
    return any;
  }

  void clear_scratch(cl_command_queue queue, const Choice& choice) const {
    const cl_uchar zero = 0;
    for (std::size_t i = 0; i < scratch_.size(); ++i) {
      if (choice.kernel->arguments[i].role != Role::zeroed_scratch || !choice.amounts[i]) continue;
      check(clEnqueueFillBuffer(queue, scratch_[i].buffer.get(), &zero, 1, 0, choice.bytes_at(i), 0,
                                nullptr, nullptr),
            "clEnqueueFillBuffer");
    }
  }

  cl_int bind(const Choice& choice, const Matched& values, std::size_t index, cl_kernel kernel,
              std::size_t place) const {
    const Argument& argument = choice.kernel->arguments[index];
    const auto converted = [&](const Value& value) {
      const std::optional<Value> number = value.as(argument.scalar);
      if (!number) reject(*choice.kernel, argument.name, "does not fit its type in the kernel");
      return number->bind(kernel, place);
    };
    switch (argument.role) {
      case Role::given: return converted(*values[index]);
      case Role::computed: return converted(choice.amounts[index]);
      case Role::local: return Value(LocalBytes{choice.bytes_at(index)}).bind(kernel, place);
      case Role::scratch:
      case Role::zeroed_scratch: return Value(scratch_[index].buffer).bind(kernel, place);
      case Role::memory:
      case Role::given_local: break;
    }
    return values[index]->bind(kernel, place);
  }

  cl_context context_;
  std::vector<KernelHandle> kernels_;
  std::vector<std::size_t> most_items_;
  std::vector<Scratch> scratch_;
  std::mutex mutex_;
};

}  // namespace detail

}  // namespace tunesmith
