// The program's calls pass through a chain of handlers. A handler does one job, with hooks on the
// functions that the job needs. Any OpenCL call that a hook makes goes to the handlers after its
// own, and then to the driver.
#pragma once

#include <CL/cl.h>

#include <array>
#include <vector>

namespace interposer {

/// By slot. Null for the functions of extensions.
inline constexpr auto function_names = [] {
  std::array<const char*, dispatch_entries> names{};
#define TUNESMITH_NAME(slot, name, ...) names[slot] = #name;
  TUNESMITH_FUNCTIONS(TUNESMITH_NAME)
  return names;
}();

/// One handler's hooks. A second hook on a function replaces the first.
class Hooks {
 public:
  template <auto Function>
  void add(decltype(Function) hook) {
    by_slot[slot_of<Function>] = reinterpret_cast<void*>(hook);
  }

  /// A `Guard(slot)` lives for as long as each call of these functions.
  template <class Guard, auto... Functions>
  void guard() {
    (add<Functions>(guarded<Guard, Functions>), ...);
  }

  template <class Guard>
  void guard_all() {
#define TUNESMITH_GUARD(slot, name, ...) guard<Guard, name>();
    TUNESMITH_FUNCTIONS(TUNESMITH_GUARD)
  }

  std::array<void*, dispatch_entries> by_slot{};

 private:
  template <class Guard, auto Function>
  static constexpr auto guarded = [](auto... arguments) {
    const Guard guard(slot_of<Function>);
    return Function(arguments...);
  };
};

/// It runs once, at the process's first OpenCL call, which may come before any static initialiser
/// of ours. It must not call OpenCL. One that is switched off adds no hook, and then costs nothing.
using Handler = void(Hooks&);

/// Each library defines this in its handlers.cpp. The first is the nearest to the program.
std::vector<Handler*> handlers();

}  // namespace interposer
