// Decide what to enqueue in place of a launch that the program asks for.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "observer/served_entry.hpp"
#include "tracking/kernels.hpp"
#include "tracking/launch_call.hpp"
#include "variants.hpp"

namespace interposer {

struct Decision {
  const char* reason = nullptr;  // why it passes through
  Variant* variant = nullptr;    // null: the program's own kernel object
  project::Launch launch{};
  ServedEntry entry{};
  std::vector<Variant*> awaited{};  // better forms, which may be loaded later
};

struct KernelNotes {
  const char* reason = nullptr;  // why all of its launches pass through
  project::Span<project::Recording> recordings;
  std::shared_ptr<ProgramNotes> program;
  std::uint64_t serial = 0;             // unlike an address, it is never used again
  std::vector<std::uint32_t> deciding;  // the arguments that a decision rests on

  // The latest launch, since the next is likely to be the same.
  std::uint64_t version = 0;
  cl_command_queue queue = nullptr;
  std::uint64_t queue_generation = 0;  // when `queue` was asked for its device
  cl_device_id device = nullptr;
  std::array<std::size_t, 11> grid{};
  Decision decision;

  std::vector<project::Passed> passed;
  std::size_t largest_group = 0;  // on `device`
  std::array<std::size_t, 3> required_group{};
};

std::shared_ptr<KernelNotes> new_notes(cl_kernel object, const KernelObject& kernel);

/// The caller holds `kernel.launching`.
const Decision& decide(KernelObject& kernel, const LaunchCall& call);

}  // namespace interposer
