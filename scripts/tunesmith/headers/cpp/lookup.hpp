#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <utility>

#include "facts.hpp"
#include "fitting.hpp"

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

/// Rows that cannot be loaded a vector at a time often have another winner.
inline std::int64_t distance(const std::int64_t* asked, const std::int64_t* tuned, std::size_t n) {
  constexpr std::int64_t vector_width = 4;
  constexpr std::int64_t unlike_alignment = std::int64_t{1} << 32;  // as a size twice as large
  std::int64_t sum = 0;
  for (std::size_t i = 0; i < n; ++i) {
    if (tuned[i] == undefined || asked[i] == undefined || tuned[i] == asked[i]) continue;
    const std::int64_t gap = scale(asked[i]) - scale(tuned[i]);
    const bool is_unlike = (asked[i] % vector_width == 0) != (tuned[i] % vector_width == 0);
    sum += gap * gap + 1 + (is_unlike ? unlike_alignment : 0);
  }
  return sum;
}

/// Goes through a group's shortlists, the nearest size first.
template <class Accept>
bool search(Choice& choice, std::uint32_t group, const Device& device, std::int64_t* registers,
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
      take_row(choice, tables.entry_row[choice.entry]);
      // Another compiler may round a rewritten text differently.
      if (choice.is_rewritten() && choice.level > Level::architecture) continue;
      if (!choice.recipe->drivers.empty() && !device.may_have_driver(choice.recipe->drivers)) {
        choice.driver_differed = true;
        continue;
      }
      if (!holds(*choice.kernel, tables.row_condition[choice.row], registers)) continue;
      if (complete(choice, device.limits, registers) && accept(choice)) return true;
    }
  }
  return false;
}

inline Refusal refusal_of(const Kernel& kernel, const Device& device, std::int64_t* registers) {
  for (std::uint32_t extension : kernel.plan.extensions) {
    if (!device.has_extension(extension)) return Refusal::extension;
  }
  for (const KnownWrong& wrong : kernel.tables.refusals) {
    for (std::uint32_t group : device.memberships()) {
      if (group == wrong.group && holds(kernel, wrong.condition, registers)) {
        return Refusal::known_wrong;
      }
    }
  }
  return Refusal::none;
}

/// The first entry that fits and that `accept(Choice&)` takes, rewritten or not.
/// `read(std::int64_t*)` gives the sizes, or says why it cannot.
template <class Read, class Accept>
Choice find_by(const Kernel& kernel, const Device& device, Read read, Accept accept) {
  Choice choice;
  choice.kernel = &kernel;
  std::int64_t registers[max_registers];
  choice.refusal = read(registers);
  if (choice) choice.refusal = refusal_of(kernel, device, registers);
  if (!choice) return choice;
  if (kernel.plan.tests_device) choice.device_options += device.options();
  for (std::uint32_t group : device.memberships()) {
    if (search(choice, group, device, registers, accept)) return choice;
  }
  choice.refusal = Refusal::nothing_fits;
  choice.recipe = &no_recipe;
  return choice;
}

template <class Accept>
Choice find(const Kernel& kernel, const Device& device, Size size, Accept accept) {
  const auto read = [&](std::int64_t* values) { return read_size(kernel, size, values); };
  return find_by(kernel, device, read, accept);
}

/// Whether its assumptions hold. The choice remembers if not.
inline bool meets(Choice& choice, const Facts& facts) {
  if (holds(*choice.recipe, facts)) return true;
  choice.assumption_failed = true;
  return false;
}

inline bool any_choice(const Choice&) { return true; }

}  // namespace detail

/// The first configuration that fits and that `accept(const Choice&)` takes. It is never rewritten.
template <class Accept>
Choice lookup_if(const Kernel& kernel, const Device& device, Size size, Accept accept) {
  return detail::find(kernel, device, size,
                      [&](const Choice& each) { return each.serves_any_launch() && accept(each); });
}

/// The best configuration that fits the device and the size, or a refusal.
inline Choice lookup(const Kernel& kernel, const Device& device, Size size) {
  return lookup_if(kernel, device, size, detail::any_choice);
}

/// The same, with the rewritten kernels that the facts allow. Build `Choice::source()`.
template <class Accept>
Choice lookup_if(const Kernel& kernel, const Device& device, Size size, const Facts& facts,
                 Accept accept) {
  return detail::find(kernel, device, size, [&](Choice& each) {
    return detail::meets(each, facts) && accept(std::as_const(each));
  });
}

inline Choice lookup(const Kernel& kernel, const Device& device, Size size, const Facts& facts) {
  return lookup_if(kernel, device, size, facts, detail::any_choice);
}

}  // namespace tunesmith
