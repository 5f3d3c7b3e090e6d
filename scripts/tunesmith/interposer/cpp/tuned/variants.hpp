// The tuned forms of a program's kernels. They are built along with the program itself, so that
// no launch ever waits for a compiler.
#pragma once

#include <CL/cl.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>

#include "tracking/programs.hpp"
#include "project.hpp"

namespace interposer {

/// A kernel built from another text or other options. All objects of the kernel share it.
struct Variant {
  const project::Kernel* tables;
  std::uint32_t program;  // as in a Choice
  cl_device_id device;
  std::string name, source, options;
  project::KernelHandle kernel{};  // null if it did not build

  std::mutex launching{};
  std::uint64_t owner = 0, version = 0;  // whose arguments it has, and as of when
};

struct ProgramNotes {
  struct Target {
    cl_device_id id;
    project::Device device;
  };

  std::deque<Target> targets;
  std::deque<Variant> variants;
  std::atomic<bool> is_ready{false};  // a build's callback may launch before it is

  const project::Device* device(cl_device_id id) const;
  Variant* variant(const project::Choice& choice, cl_device_id id);
};

/// For each tuned size: the best entry, and each later one that is more general than all before.
void plan_variants(ProgramNotes& notes, const project::Recording& recorded,
                   const ProgramNotes::Target& target);

/// Through the cache of binaries.
void build_variant(Variant& variant, cl_context context);

/// Another compiler may round a rewritten kernel differently, and another type of device is
/// likely to be slower with our work-group than with the program's own.
inline bool is_trusted(const project::Choice& choice) {
  return choice.level <= (choice.program ? project::Level::architecture : project::Level::type);
}

}  // namespace interposer
