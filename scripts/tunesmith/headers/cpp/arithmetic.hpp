#pragma once

#include <cstddef>
#include <cstdint>

#include "source.hpp"

namespace tunesmith {

namespace detail {

// The integer language of specs. Division rounds down. A division by zero, a shift outside 0..61
// and a magnitude of `limit` or more are `undefined`, as is whatever is computed from them.
inline constexpr std::int64_t limit = std::int64_t{1} << 62;
inline constexpr std::int64_t undefined = INT64_MIN;

enum class Op : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  modulo,
  ceil_div,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
  equal,
  unequal,
  less,
  at_most,
  greater,
  at_least,
  smaller,
  larger,
  both,
  either,
  choose
};

/// Its operands are registers, and its result is the next register.
struct Instruction {
  Op op;
  std::uint32_t a, b, c;
};

constexpr std::int64_t floor_divide(std::int64_t a, std::int64_t b) {
  // Many processors divide 32-bit numbers several times as fast.
  if (static_cast<std::uint64_t>(a | b) >> 32 == 0) {
    return static_cast<std::uint32_t>(a) / static_cast<std::uint32_t>(b);
  }
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

constexpr std::int64_t product(std::int64_t a, std::int64_t b) {
  const double estimate = static_cast<double>(a) * static_cast<double>(b);
  const double bound = static_cast<double>(limit);
  return estimate < bound && estimate > -bound ? a * b : undefined;
}

constexpr std::int64_t apply(const Instruction& step, const std::int64_t* registers) {
  const std::int64_t a = registers[step.a], b = registers[step.b];
  if (a == undefined) return undefined;
  if (b == undefined && step.op < Op::both) return undefined;
  switch (step.op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return product(a, b);
    case Op::divide: return b == 0 ? undefined : floor_divide(a, b);
    case Op::modulo: return b == 0 ? undefined : a - floor_divide(a, b) * b;
    case Op::ceil_div: return b == 0 ? undefined : floor_divide(a + b + (b < 0 ? 1 : -1), b);
    case Op::shift_left: return b < 0 || b > 61 ? undefined : product(a, std::int64_t{1} << b);
    case Op::shift_right:
      return b < 0 || b > 61 ? undefined : floor_divide(a, std::int64_t{1} << b);
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::equal: return a == b;
    case Op::unequal: return a != b;
    case Op::less: return a < b;
    case Op::at_most: return a <= b;
    case Op::greater: return a > b;
    case Op::at_least: return a >= b;
    case Op::smaller: return a < b ? a : b;
    case Op::larger: return a > b ? a : b;
    case Op::both: return a == 0 ? 0 : b == undefined ? undefined : b != 0;
    case Op::either: return a != 0 ? 1 : b == undefined ? undefined : b != 0;
    case Op::choose: return a != 0 ? b : registers[step.c];
  }
  return undefined;
}

constexpr void run(Span<Instruction> program, std::int64_t* registers, std::size_t inputs) {
  for (const Instruction& step : program) {
    const std::int64_t value = apply(step, registers);
    registers[inputs++] = value > -limit && value < limit ? value : undefined;
  }
}

}  // namespace detail

}  // namespace tunesmith
