#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "arguments.hpp"

namespace tunesmith {

namespace detail {

/// The driver refused a work-group before any of a kernel's launches was enqueued.
class WorkGroupError : public Error {
  using Error::Error;
};

/// A built configuration, with its kernel objects and its scratch buffers.
class Executable {
 public:
  Executable(const Kernel& kernel, const ProgramHandle& program, cl_context context,
             cl_device_id device)
      : context_(context),
        least_refused_(kernel.steps.size(), SIZE_MAX),
        scratch_(kernel.arguments.size()) {
    for (const Step& step : kernel.steps) {
      kernels_.push_back(create_kernel(program, step.entry_point));
      most_items_.push_back(info<std::size_t>(clGetKernelWorkGroupInfo, kernels_.back().get(),
                                              device, CL_KERNEL_WORK_GROUP_SIZE));
    }
  }

  /// A kernel that needs many registers allows smaller work-groups than its device does.
  std::size_t most_items(std::size_t step) const { return most_items_[step]; }

  /// With `is_proven`, only a launch that the driver has refused counts against it.
  bool allows(const Choice& choice, bool is_proven) const {
    const std::lock_guard<std::mutex> lock(mutex_);
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
      const std::size_t items = items_of(choice.launch_list[i]);
      if (items >= least_refused_[i] || (items > most_items_[i] && !is_proven)) return false;
    }
    return true;
  }

  /// `first` and `last` receive the events of those launches; of a single launch, only `last`.
  void enqueue(cl_command_queue queue, bool in_order, const Choice& choice, const Matched& values,
               Span<cl_event> wait_for, cl_event* first, cl_event* last) {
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
      const Launch& launch = choice.launch_list[i];
      const cl_int code =
          detail::enqueue(queue, kernels_[i].get(), launch, std::exchange(wait_for, {}), event);
      if (code != CL_SUCCESS) fail(code, i, items_of(launch));
    }
  }

 private:
  struct Scratch {
    MemoryHandle buffer;
    std::size_t bytes = 0;
  };

  static std::size_t items_of(const Launch& launch) {
    return launch.local[0] * launch.local[1] * launch.local[2];
  }

  [[noreturn]] void fail(cl_int code, std::size_t step, std::size_t items) {
    const std::string message =
        "clEnqueueNDRangeKernel failed with OpenCL error " + std::to_string(code);
    // A device also runs out of resources after another kernel's fault.
    if (blames_work_group(code) && items > (code == CL_OUT_OF_RESOURCES ? most_items_[step] : 0)) {
      least_refused_[step] = std::min(least_refused_[step], items);
      if (step == 0) throw WorkGroupError(message, code);
    }
    throw Error(message, code);
  }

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
    const Role role = choice.kernel->arguments[index].role;
    if (role >= Role::scratch) return Value(scratch_[index].buffer).bind(kernel, place);
    if (role == Role::memory) return values[index]->bind(kernel, place);
    return value_of(choice, values, index).bind(kernel, place);
  }

  cl_context context_;
  std::vector<KernelHandle> kernels_;
  std::vector<std::size_t> most_items_, least_refused_;
  std::vector<Scratch> scratch_;
  mutable std::mutex mutex_;
};

}  // namespace detail

}  // namespace tunesmith
