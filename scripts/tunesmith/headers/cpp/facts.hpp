#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "extent.hpp"
#include "kernel.hpp"

namespace tunesmith {

/// One argument of a launch, as clSetKernelArg gets it.
struct Passed {
  const void* bytes = nullptr;  // null for a __local array
  std::size_t size = 0;
  Extent memory = {};

  /// A scalar, in the kernel's own type. It must outlive the lookup.
  template <class T>
  static Passed value(const T& scalar) {
    return {&scalar, sizeof scalar};
  }

  /// A cl_mem that the driver allocated, and that is neither a sub-buffer nor an image over one.
  static Passed buffer(const void* handle) { return {nullptr, 0, {handle, 0, UINT64_MAX}}; }
};

/// What is true of one launch. A rewritten kernel is chosen only by these.
struct Facts {
  Span<Passed> arguments;        // one for each of Kernel::arguments
  bool has_offset = false;       // the caller's own grid does not start at 0
  std::uint64_t offset[3] = {};  // but here
};

namespace detail {

inline bool holds(const Assumption& assumed, const Facts& facts) {
  if (assumed.kind == Assumption::no_offset) return !facts.has_offset;
  if (assumed.kind == Assumption::offset) {
    return assumed.value ==
           std::string_view(reinterpret_cast<const char*>(facts.offset), sizeof facts.offset);
  }
  if (assumed.argument >= facts.arguments.size()) return false;
  const Passed& passed = facts.arguments[assumed.argument];
  if (assumed.kind == Assumption::scalar) {
    return passed.bytes &&
           std::string_view(static_cast<const char*>(passed.bytes), passed.size) == assumed.value;
  }
  if (assumed.kind == Assumption::aligned) {
    return !passed.memory.is_unknown() && passed.memory.begin % assumed.other == 0;
  }
  return assumed.other < facts.arguments.size() &&
         !passed.memory.overlaps(facts.arguments[assumed.other].memory);
}

inline bool holds(const Recipe& recipe, const Facts& facts) {
  for (const Assumption& assumed : recipe.assumptions) {
    if (!holds(assumed, facts)) return false;
  }
  return true;
}

}  // namespace detail

}  // namespace tunesmith
