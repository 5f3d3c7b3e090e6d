#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "values.hpp"

namespace tunesmith {

namespace detail {

[[noreturn]] inline void reject(const Kernel& kernel, std::string_view argument, const char* why) {
  throw Error(std::string(kernel.key) + ": the argument `" + std::string(argument) + "` " + why);
}

/// The caller's value for each of a kernel's arguments, or null where the lookup provides it.
using Matched = std::array<const Value*, max_arguments>;

inline bool is_as_computed(const Value& value, const Choice& choice, std::size_t index) {
  return choice.kernel->arguments[index].real == none && value.equals(choice.amounts[index]);
}

inline Matched match(const Choice& choice, Arguments given) {
  const Kernel& kernel = *choice.kernel;
  Matched values{};
  for (const Named& named : given) {
    std::size_t i = 0;
    while (i < kernel.arguments.size() && kernel.arguments[i].name != named.name) ++i;
    if (i == kernel.arguments.size()) reject(kernel, named.name, "does not exist");
    if (values[i]) reject(kernel, named.name, "is given twice");
    values[i] = &named.value;
  }
  for (std::size_t i = 0; i < kernel.arguments.size(); ++i) {
    const Argument& argument = kernel.arguments[i];
    const Value* value = values[i];
    const auto require = [&](bool holds, const char* otherwise) {
      if (!holds) reject(kernel, argument.name, otherwise);
    };
    if (argument.role >= Role::computed) {
      require(!value || (argument.role == Role::computed && is_as_computed(*value, choice, i)),
              "follows from the size and the configuration; leave it out");
      continue;
    }
    require(value, "is missing");
    if (argument.role == Role::given_local) {
      require(value->kind() == Value::Kind::local, "must be LocalBytes");
    } else if (argument.role == Role::memory) {
      require(value->kind() == Value::Kind::memory, "must be a cl_mem");
      if (!value->memory() || choice.amounts[i] == undefined) continue;
      const auto bytes = info<std::size_t>(clGetMemObjectInfo, value->memory(), CL_MEM_SIZE);
      require(bytes >= choice.bytes_at(i), "is smaller than its count in the spec");
    }
  }
  return values;
}

/// What the kernel gets for an argument that is no scratch buffer.
inline Value value_of(const Choice& choice, const Matched& values, std::size_t index) {
  const Argument& argument = choice.kernel->arguments[index];
  if (argument.role == Role::local) return LocalBytes{choice.bytes_at(index)};
  if (argument.role != Role::given && argument.role != Role::computed) return *values[index];
  const std::optional<Value> number =
      argument.role == Role::given ? values[index]->as(argument.scalar)
      : argument.real == none      ? Value(choice.amounts[index]).as(argument.scalar)
                                   : Value(choice.real_at(index)).as(argument.scalar);
  if (!number) reject(*choice.kernel, argument.name, "does not fit its type in the kernel");
  return *number;
}

/// Whether a launch with these arguments meets what a rewritten kernel assumes.
inline bool holds(const Choice& choice, Arguments arguments) {
  if (choice.recipe->assumptions.empty()) return true;
  const Matched values = match(choice, arguments);
  const std::size_t count = choice.kernel->arguments.size();
  std::optional<Value> converted[max_arguments];
  Passed passed[max_arguments];
  for (std::size_t i = 0; i < count; ++i) {
    if (choice.kernel->arguments[i].role >= Role::scratch) continue;  // it overlaps nothing
    passed[i] = converted[i].emplace(value_of(choice, values, i)).passed();
  }
  return holds(*choice.recipe, Facts{{passed, count}});
}

}  // namespace detail

}  // namespace tunesmith
