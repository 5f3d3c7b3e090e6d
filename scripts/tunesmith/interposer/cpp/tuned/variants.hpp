// The tuned forms of a program's kernels. Each is loaded when it is first worth its cost.
#pragma once

#include <CL/cl.h>

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "project.hpp"
#include "tracking/programs.hpp"
#include "worth.hpp"

namespace interposer {

struct Target {
  explicit Target(cl_device_id id) : Target(id, project::describe(id)) {}

  cl_device_id id;
  project::DeviceType type;
  project::Device device;

 private:
  Target(cl_device_id id, const project::Description& it)
      : id(id), type(it.type), device(it.device()) {}
};

/// A kernel built from another text or other options. All objects of the kernel share it.
class Variant {
 public:
  Variant(const project::Choice& choice, const Target& target);

  bool is_for(const project::Choice& choice, cl_device_id id) const {
    return tables_ == choice.kernel && program_ == choice.program && device_ == id;
  }

  /// Counts a grid that it could serve.
  bool is_worth_loading(double items);
  bool pays_as_recorded() const;

  /// From the cache of binaries, or else into it. It waits for another thread that has begun.
  void load(cl_context context);
  bool is_loaded() const { return is_loaded_; }
  bool is_cached() const { return is_cached_; }

  project::KernelHandle kernel;  // once it is loaded; null if it did not build
  std::mutex launching;
  std::uint64_t owner = 0, version = 0;  // whose arguments it has, and as of when

 private:
  project::ProgramHandle built(cl_context context) const;

  const project::Kernel* tables_;
  std::uint32_t program_;  // as in a Choice
  cl_device_id device_;
  std::string source_, options_, key_;
  const KernelFacts* facts_;
  bool is_cached_;
  double cost_ms_;
  std::mutex counting_, loading_;
  double items_so_far_ = 0;
  bool is_wanted_ = false;
  std::atomic<bool> is_loaded_{false};
};

/// Of a build that was recorded.
struct ProgramNotes {
  // Intel's runtime refuses to build in a context that the program has released.
  project::ContextHandle context;
  std::deque<Target> targets;

  const Target* target(cl_device_id id) const;
  Variant& variant(const project::Choice& choice, const Target& target);

 private:
  std::mutex mutex_;
  std::deque<Variant> variants_;
};

/// Made at the first call. Null if the driver will not describe the program.
std::shared_ptr<ProgramNotes> notes_of(cl_program program, const Build& build);

/// Comparisons hold for the compiler that they were made with. Another may round differently in a
/// rewritten kernel, and even in another work-group.
inline bool is_trusted(const project::Choice& choice) {
  return choice.level <= project::Level::architecture;
}

}  // namespace interposer
