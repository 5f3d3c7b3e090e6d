// Follow each kernel object and the arguments that the program gives it.
#pragma once

#include <CL/cl.h>

#include <atomic>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "programs.hpp"
#include "registry.hpp"

namespace interposer {

struct KernelNotes;  // what the recorder, or the tuned launcher, keeps of a kernel object

struct KernelArgument {
  enum Kind { unset, bytes_given, size_given, shared_pointer } kind = unset;
  std::string bytes;
  std::size_t size = 0;
  std::uint64_t version = 0;     // the kernel's, when this last changed
  std::uint64_t generation = 0;  // of the handle that it may be, at that time

  /// The memory object or sampler that it is, if it is one.
  template <class Object>
  Object as() const {
    Object object = nullptr;
    if (bytes.size() == sizeof object) std::memcpy(&object, bytes.data(), sizeof object);
    return object;
  }
};

struct KernelObject {
  std::atomic<const char*> lasting_reason{nullptr};  // why all of its launches pass through
  std::shared_ptr<const Build> build;
  std::string name;
  std::vector<KernelArgument> arguments;
  std::uint64_t version = 1;  // rises whenever an argument changes
  bool has_exec_info = false;
  std::mutex launching;  // several threads may enqueue one kernel at once
  std::shared_ptr<KernelNotes> notes;

  /// Why we cannot tell what a launch would do, if so.
  const char* doubt() const;
};

using Kernels = Registry<cl_kernel, KernelObject>;

}  // namespace interposer
