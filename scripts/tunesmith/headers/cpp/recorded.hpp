#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "lookup.hpp"

namespace tunesmith {

/// A kernel of a recorded program. A program's key covers its text and its build options.
struct Recording {
  std::string_view program, name;
  const Kernel* kernel;
};

/// A launch that a program asks for, as clEnqueueNDRangeKernel gets it.
struct Request {
  std::uint32_t dimensions;
  const std::size_t *offset, *global, *local;
  Span<Passed> arguments;
};

namespace detail {

/// The run of items that have this key, among items sorted by it.
template <class Key>
constexpr Span<Recording> with_key(Span<Recording> items, Key Recording::* key, Key wanted) {
  std::size_t low = 0, high = items.size();
  while (low < high) {
    const std::size_t middle = low + (high - low) / 2;
    if (items[middle].*key < wanted) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  while (high < items.size() && items[high].*key == wanted) ++high;
  return {items.begin() + low, high - low};
}

template <class Integer>
std::int64_t as_size(Integer value) {
  const auto wide = static_cast<std::int64_t>(value);
  return wide > -limit && wide < limit && (wide > 0) == (value > 0) ? wide : undefined;
}

template <class Integer>
std::int64_t read_integer(const Passed& passed) {
  Integer value;
  if (!passed.bytes || passed.size != sizeof value) return undefined;
  std::memcpy(&value, passed.bytes, sizeof value);
  return as_size(value);
}

inline std::int64_t read_scalar(const Passed& passed, Scalar scalar) {
  switch (scalar) {
    case Scalar::int8: return read_integer<std::int8_t>(passed);
    case Scalar::uint8: return read_integer<std::uint8_t>(passed);
    case Scalar::int16: return read_integer<std::int16_t>(passed);
    case Scalar::uint16: return read_integer<std::uint16_t>(passed);
    case Scalar::int32: return read_integer<std::int32_t>(passed);
    case Scalar::uint32: return read_integer<std::uint32_t>(passed);
    case Scalar::int64: return read_integer<std::int64_t>(passed);
    case Scalar::uint64: return read_integer<std::uint64_t>(passed);
    default: return undefined;
  }
}

inline Refusal read_request(const Kernel& kernel, const Request& request, const Limits& limits,
                            std::int64_t* values) {
  if (kernel.steps.size() != 1 || kernel.steps[0].dimensions != request.dimensions ||
      kernel.arguments.size() != request.arguments.size() || !request.global) {
    return Refusal::size_names;
  }
  // A program's own mistake must meet the driver's error, not a work-group of ours.
  Launch asked{"", request.dimensions, {1, 1, 1}, {}};
  for (std::uint32_t i = 0; i < request.dimensions; ++i) {
    asked.global[i] = request.global[i];
    if (as_size(asked.global[i]) <= 0) return Refusal::size_range;
    if (request.local && !(asked.local[i] = request.local[i])) return Refusal::size_range;
  }
  if (!fits(asked, limits, kernel.plan.non_uniform && limits.non_uniform))
    return Refusal::size_range;
  for (const SizeName& size : kernel.sizes) {
    const std::uint32_t place = size.place;
    const bool is_extent = place < size.first_argument;
    if (place == none || (is_extent && place % 3 >= request.dimensions)) return Refusal::size_names;
    if (place < 3) {
      *values++ = as_size(request.global[place]);
    } else if (is_extent) {
      *values++ = request.local ? as_size(request.local[place - 3]) : 0;
    } else {
      const std::uint32_t index = place - size.first_argument;
      *values++ = read_scalar(request.arguments[index], kernel.arguments[index].scalar);
    }
  }
  return Refusal::none;
}

}  // namespace detail

/// The first entry that fits a launch, whose assumptions hold, and that `accept(const Choice&)`
/// takes. After a refusal, enqueue the launch as it was asked for.
template <class Accept>
Choice lookup_if(Span<Recording> recordings, const Device& device, const Request& request,
                 Accept accept) {
  Facts facts{request.arguments};
  for (std::uint32_t i = 0; request.offset && i < request.dimensions && i < 3; ++i) {
    facts.has_offset = facts.has_offset || request.offset[i];
    facts.offset[i] = request.offset[i];
  }
  const auto take = [&](Choice& each) {
    for (std::uint32_t i = 0; facts.has_offset && i < request.dimensions; ++i) {
      each.launch_list[0].offset[i] += request.offset[i];
    }
    return detail::meets(each, facts) && accept(std::as_const(each));
  };
  for (const Recording& it : recordings) {
    const auto read = [&](std::int64_t* values) {
      return detail::read_request(*it.kernel, request, device.limits, values);
    };
    const Choice choice = detail::find_by(*it.kernel, device, read, take);
    if (choice || &it + 1 == recordings.end()) return choice;
  }
  return {};
}

inline Choice lookup(Span<Recording> recordings, const Device& device, const Request& request) {
  return lookup_if(recordings, device, request, detail::any_choice);
}

/// Calls `visit(const Choice&)` for each entry of a recorded kernel that fits at its own tuned
/// size, in the lookup's order within a size. It serves to build programs ahead of their launches.
template <class Visit>
void for_each_entry(const Kernel& kernel, const Device& device, Visit visit) {
  using namespace detail;
  const Tables& tables = kernel.tables;
  for (std::uint32_t group : device.memberships()) {
    for (auto each = tables.first_case[group]; each < tables.first_case[group + 1]; ++each) {
      const auto read = [&](std::int64_t* values) {
        const std::size_t n = kernel.sizes.size();
        for (std::size_t i = 0; i < n; ++i)
          values[i] = tables.tuned_sizes[tables.case_size[each] * n + i];
        return Refusal::none;
      };
      find_by(kernel, device, read, [&](const Choice& choice) {
        const bool is_past = choice.entry >= tables.first_entry[each + 1];
        if (choice.entry >= tables.first_entry[each] && !is_past) visit(choice);
        return choice.level > groups[group].level;
      });
    }
  }
}

}  // namespace tunesmith
