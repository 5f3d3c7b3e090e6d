#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <utility>

#include "choice.hpp"
#include "device.hpp"

namespace tunesmith {

/// One of a problem's sizes, under its name in the spec.
struct Dimension {
  template <class Integer, class = std::enable_if_t<std::is_integral_v<Integer>>>
  constexpr Dimension(std::string_view size_name, Integer size)
      : name(size_name),
        value(size > 0 && static_cast<std::uint64_t>(size) > INT64_MAX
                  ? INT64_MAX
                  : static_cast<std::int64_t>(size)) {}

  std::string_view name;
  std::int64_t value;
};

/// A list that is passed to a function, in braces or as a container. It owns nothing.
template <class T>
struct List : Span<T> {
  constexpr List() = default;
  constexpr List(const std::initializer_list<T>& items) : Span<T>(items.begin(), items.size()) {}
  template <class Container, class = decltype(std::declval<const Container&>().data())>
  constexpr List(const Container& items) : Span<T>(items.data(), items.size()) {}
};

using Size = List<Dimension>;

namespace detail {

/// Puts the sizes in the kernel's order.
inline Refusal read_size(const Kernel& kernel, Size size, std::int64_t* values) {
  if (kernel.version.empty()) return Refusal::not_tuned;
  if (size.size() != kernel.sizes.size()) return Refusal::size_names;
  bool in_range = true;
  for (const SizeName& wanted : kernel.sizes) {
    const Dimension* given = size.begin();
    while (given != size.end() && given->name != wanted.name) ++given;
    if (given == size.end()) return Refusal::size_names;
    in_range = in_range && given->value >= wanted.least && given->value < limit;
    *values++ = given->value;
  }
  return in_range ? Refusal::none : Refusal::size_range;
}

/// 1 + log2, in units of 2^-16 and linear between powers of two, as a double's bits spell it.
inline std::int64_t scale(std::int64_t value) {
  if (value == 0) return 0;
  const double magnitude = static_cast<double>(value < 0 ? -value : value);
  std::int64_t bits;
  std::memcpy(&bits, &magnitude, sizeof bits);
  const std::int64_t logarithm = (bits >> 36) - (1022 << 16);
  return value < 0 ? -logarithm : logarithm;
}

inline std::int64_t distance(const std::int64_t* asked, const std::int64_t* tuned, std::size_t n) {
  std::int64_t sum = 0;
  for (std::size_t i = 0; i < n; ++i) {
    if (tuned[i] == undefined || tuned[i] == asked[i]) continue;
    const std::int64_t gap = scale(asked[i]) - scale(tuned[i]);
    sum += gap * gap + 1;
  }
  return sum;
}

/// Whether a device can run this, given that no extent is negative.
inline bool fits(const Launch& launch, const Limits& limits) {
  if (!launch.local[0]) return true;
  std::int64_t items = 1;
  for (std::uint32_t i = 0; i < launch.dimensions; ++i) {
    if (launch.local[i] == 0 || launch.local[i] > limits.work_item_sizes[i]) return false;
    const auto global = static_cast<std::int64_t>(launch.global[i]);
    const auto local = static_cast<std::int64_t>(launch.local[i]);
    if (floor_divide(global, local) * local != global) return false;
    items *= local;
  }
  return static_cast<std::uint64_t>(items) <= limits.work_group_size;
}

constexpr bool is_size_t(std::int64_t value) {
  return value >= 0 && static_cast<std::int64_t>(static_cast<std::size_t>(value)) == value;
}

inline bool shape(const Step& step, const std::int64_t* registers, Launch& launch) {
  launch = {step.entry_point, step.dimensions, {1, 1, 1}, {1, 1, 1}};
  std::int64_t items = 1;
  bool driver_chooses = true;
  for (std::uint32_t i = 0; i < step.dimensions; ++i) {
    const std::int64_t global = registers[step.global[i]], local = registers[step.local[i]];
    if (global <= 0 || !is_size_t(local)) return false;
    items = product(items, global);
    if (!is_size_t(items)) return false;
    launch.global[i] = static_cast<std::size_t>(global);
    launch.local[i] = static_cast<std::size_t>(local);
    driver_chooses = driver_chooses && local == 0;
  }
  if (driver_chooses) launch.local[1] = launch.local[2] = 0;
  return driver_chooses || launch.local[0] != 0;
}

/// Works out all that follows from `choice.row` at the asked size, and says whether it fits.
inline bool complete(Choice& choice, const Limits& limits, std::int64_t* registers) {
  const Kernel& kernel = *choice.kernel;
  const Tables& tables = kernel.tables;
  const std::size_t row = std::size_t{choice.row} * tables.row_length;
  std::size_t inputs = kernel.sizes.size();
  for (std::int64_t constant : kernel.plan.constants) registers[inputs++] = constant;
  for (std::size_t column = kernel.parameters.size(); column < tables.row_length; ++column) {
    registers[inputs++] = tables.numbers[tables.cells[row + column]];
  }
  run(kernel.plan.program, registers, inputs);

  const std::int64_t condition = registers[kernel.plan.condition];
  const std::int64_t local_memory = registers[kernel.plan.local_memory];
  if (condition == 0 || condition == undefined || local_memory < 0) return false;
  choice.local_memory = static_cast<std::uint64_t>(local_memory);
  if (choice.local_memory > limits.local_memory) return false;
  for (std::size_t i = 0; i < kernel.steps.size(); ++i) {
    Launch& launch = choice.launch_list[i];
    if (!shape(kernel.steps[i], registers, launch) || !fits(launch, limits)) return false;
  }
  for (std::size_t i = 0; i < kernel.arguments.size(); ++i) {
    const Argument& argument = kernel.arguments[i];
    choice.amounts[i] = undefined;
    if (argument.amount == none) continue;
    const std::int64_t amount = choice.amounts[i] = registers[argument.amount];
    if (amount < argument.least || amount > argument.most) return false;
    if (argument.role != Role::computed && !is_size_t(amount * argument.element_bytes))
      return false;
  }
  return true;
}

/// Goes through a group's shortlists, the nearest size first.
template <class Accept>
bool search(Choice& choice, std::uint32_t group, const Limits& limits, std::int64_t* registers,
            Accept& accept) {
  const Tables& tables = choice.kernel->tables;
  const std::size_t n = choice.kernel->sizes.size();
  const std::uint32_t first = tables.first_case[group], end = tables.first_case[group + 1];
  std::pair<std::int64_t, std::uint32_t> tried{-1, 0};
  for (std::uint32_t round = first; round < end; ++round) {
    std::pair<std::int64_t, std::uint32_t> nearest{INT64_MAX, 0};
    for (std::uint32_t each = first; each < end; ++each) {
      const std::int64_t* tuned = tables.tuned_sizes + tables.case_size[each] * n;
      const std::pair<std::int64_t, std::uint32_t> next{distance(registers, tuned, n), each};
      if (tried < next && next < nearest) nearest = next;
    }
    tried = nearest;
    choice.level = groups[group].level;
    choice.size_index = tables.case_size[nearest.second];
    choice.entry = tables.first_entry[nearest.second];
    const std::uint32_t last = tables.first_entry[nearest.second + 1];
    for (choice.rank = 1; choice.entry < last; ++choice.entry, ++choice.rank) {
      choice.row = tables.entry_row[choice.entry];
      if (complete(choice, limits, registers) && accept(std::as_const(choice))) return true;
    }
  }
  return false;
}

}  // namespace detail

/// The first configuration that fits and that `accept(const Choice&)` takes.
template <class Accept>
Choice lookup_if(const Kernel& kernel, const Device& device, Size size, Accept accept) {
  Choice choice;
  choice.kernel = &kernel;
  std::int64_t registers[detail::max_registers];
  choice.refusal = detail::read_size(kernel, size, registers);
  for (std::uint32_t extension : kernel.plan.extensions) {
    if (choice && !device.has_extension(extension)) choice.refusal = Refusal::extension;
  }
  if (!choice) return choice;
  for (std::uint32_t group : device.memberships()) {
    if (detail::search(choice, group, device.limits, registers, accept)) return choice;
  }
  choice.refusal = Refusal::nothing_fits;
  return choice;
}

/// The best configuration that fits the device and the size, or a refusal.
inline Choice lookup(const Kernel& kernel, const Device& device, Size size) {
  return lookup_if(kernel, device, size, [](const Choice&) { return true; });
}

}  // namespace tunesmith
