#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "arithmetic.hpp"
#include "project.hpp"
#include "source.hpp"

namespace tunesmith {

enum class Scalar : std::uint8_t {
  other,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float16,
  float32,
  float64
};

/// Who provides an argument.
enum class Role : std::uint8_t {
  given,           // the caller: a scalar, vector, struct or sampler
  memory,          // the caller: a buffer or an image
  given_local,     // the caller: a __local array of a size that no spec states
  computed,        // the lookup: a scalar that follows from sizes and parameters
  local,           // the lookup: a __local array
  scratch,         // a buffer that only the launches use
  zeroed_scratch,  // the same, filled with zeros before the first launch
};

namespace detail {

inline constexpr std::uint32_t none = UINT32_MAX;

/// Numbers as base-64 digits in string literals, which compile far faster than lists of integers.
struct Packed {
  const char* const* pages;
  std::uint32_t digits;  // 0 where all the numbers are

  constexpr std::uint32_t operator[](std::size_t index) const {
    if (digits == 0) return 0;
    const char* digit = pages[index / page_length] + index % page_length * digits;
    std::uint32_t value = static_cast<std::uint32_t>(digit[0] - '0');
    for (std::uint32_t i = 1; i < digits; ++i) {
      value = value * 64 + static_cast<std::uint32_t>(digit[i] - '0');
    }
    return value;
  }
};

struct Parameter {
  std::string_view name;
  bool is_macro;
};

struct SizeName {
  static constexpr std::uint32_t first_argument = 6;
  std::string_view name;
  std::int64_t least;
  std::uint32_t place;  // in a Request: the grid's extents, the group's, the arguments
};

}  // namespace detail

struct Argument {
  std::string_view name;
  Role role;
  Scalar scalar;  // of the value, or of a buffer's elements
  std::uint32_t element_bytes;
  std::uint32_t amount;      // the register with its count or value, if there is one
  std::int64_t least, most;  // what that register may hold
  std::uint32_t real;        // or else the parameter whose real value it takes
  double low, high;          // unless equal: a writable buffer that may hold any values between
};

/// One launch of a kernel function, before sizes and parameters are known.
struct Step {
  const char* entry_point;
  std::uint32_t dimensions;
  std::uint32_t global[3], local[3], offset[3];  // registers
  bool has_offset;
  Span<std::uint32_t> arguments;  // indices into Kernel::arguments, in the signature's order
};

namespace detail {

struct SizeMacro {
  std::string_view name;
  std::uint32_t value;  // a register
};

/// The registers hold the sizes, the device's limits if a constraint names one, the constants, a
/// row's last cells, and the program's results.
struct Plan {
  Span<std::int64_t> constants;
  Span<Instruction> program;
  std::uint32_t condition, local_memory;  // registers
  Span<std::uint32_t> extensions;
  Span<SizeMacro> size_macros;
  bool names_limits, non_uniform, tests_device;
};

/// A test of the sizes alone. The registers hold them, the constants and the program's results.
struct Condition {
  Span<std::int64_t> constants;
  Span<Instruction> program;
  std::uint32_t result;
};

/// Where the baseline itself miscomputed. Conditions count from 1, and 0 stands for all sizes.
struct KnownWrong {
  std::uint32_t group, condition;
};

/// What a form needs of a launch.
struct Assumption {
  enum Kind : std::uint8_t { disjoint, aligned, scalar, no_offset, offset } kind;
  std::uint32_t argument;
  std::uint32_t other;     // the second argument, or the alignment in bytes
  std::string_view value;  // a scalar's bytes, or an offset's
};

/// What a configuration builds, less its macros.
struct Recipe {
  std::string_view options;
  const Source* rewritten;  // null for the kernel's own text
  Span<Assumption> assumptions;
  Span<std::uint32_t> drivers;  // under which it gave a program's bits; empty if it promises none
};

/// What the runtime's own tuning compares by. A negative tolerance stands for the default.
struct Checking {
  std::string_view baseline;  // as in `A=1 B=2`; empty where the present choice must stand in
  double relative, absolute;
  bool shapes_inputs;  // a configuration may want its buffers laid out in its own way
};

/// A group has cases, a case has a size and entries, and an entry names a row of cells.
struct Tables {
  Packed first_case, case_size, first_entry, entry_row;
  Packed row_recipe, row_condition, row_program, cells;
  Span<Recipe> recipes;
  Span<Condition> conditions;
  Span<KnownWrong> refusals;
  std::uint32_t row_length;         // the parameters, then what follows from them alone
  const std::int64_t* numbers;      // what a cell stands for
  const std::string_view* texts;    // the same, where not every parameter is an integer
  const double* reals;              // the same, where an argument takes a real parameter
  const std::int64_t* tuned_sizes;  // one after another
};

}  // namespace detail

struct Kernel {
  std::string_view key, name, variant;
  std::string_view version;  // as in the databases; empty if it was not tuned
  const Source* source;      // null where results were imported without their kernel
  bool any_work_group;       // it has no spec, and its results do not depend on the work-group size
  Span<detail::SizeName> sizes;
  Span<detail::Parameter> parameters;
  Span<Argument> arguments;
  Span<Step> steps;
  detail::Plan plan;
  detail::Tables tables;
  detail::Checking checking;
};

namespace detail {
inline constexpr Kernel no_kernel{};
inline constexpr Recipe no_recipe{};
}  // namespace detail

}  // namespace tunesmith
