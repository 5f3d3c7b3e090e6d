#pragma once

#include <cstddef>
#include <cstdint>

#include "choice.hpp"
#include "device.hpp"

namespace tunesmith {

namespace detail {

/// Whether a device can run this, given that no extent is negative.
inline bool fits(const Launch& launch, const Limits& limits, bool may_be_ragged = false) {
  if (!launch.local[0]) return true;
  std::int64_t items = 1;
  for (std::uint32_t i = 0; i < launch.dimensions; ++i) {
    if (launch.local[i] == 0 || launch.local[i] > limits.work_item_sizes[i]) return false;
    const auto global = static_cast<std::int64_t>(launch.global[i]);
    const auto local = static_cast<std::int64_t>(launch.local[i]);
    if (!may_be_ragged && floor_divide(global, local) * local != global) return false;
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
    if (!step.has_offset) continue;
    if (!is_size_t(registers[step.offset[i]])) return false;
    launch.offset[i] = static_cast<std::size_t>(registers[step.offset[i]]);
  }
  if (driver_chooses) launch.local[1] = launch.local[2] = 0;
  return driver_chooses || launch.local[0] != 0;
}

/// Whether one of a kernel's conditions holds at the sizes in the first registers.
inline bool holds(const Kernel& kernel, std::uint32_t number, std::int64_t* registers) {
  if (number == 0) return true;
  const Condition& condition = kernel.tables.conditions[number - 1];
  std::size_t inputs = kernel.sizes.size();
  for (std::int64_t constant : condition.constants) registers[inputs++] = constant;
  run(condition.program, registers, inputs);
  return registers[condition.result] != 0 && registers[condition.result] != undefined;
}

inline void take_row(Choice& choice, std::uint32_t row) {
  const Tables& tables = choice.kernel->tables;
  choice.row = row;
  choice.recipe = &tables.recipes[tables.row_recipe[row]];
  choice.program = tables.row_program[row];
}

/// Fills the registers after the sizes.
inline void evaluate(const Choice& choice, const Limits& limits, std::int64_t* registers) {
  const Kernel& kernel = *choice.kernel;
  const Tables& tables = kernel.tables;
  const std::size_t row = std::size_t{choice.row} * tables.row_length;
  std::size_t inputs = kernel.sizes.size();
  if (kernel.plan.names_limits) {
    for (std::uint64_t value : {limits.work_group_size, limits.local_memory, limits.compute_units,
                                limits.allocation, limits.global_memory}) {
      registers[inputs++] = value && value < limit ? static_cast<std::int64_t>(value) : undefined;
    }
  }
  for (std::int64_t constant : kernel.plan.constants) registers[inputs++] = constant;
  for (std::size_t column = kernel.parameters.size(); column < tables.row_length; ++column) {
    registers[inputs++] = tables.numbers[tables.cells[row + column]];
  }
  run(kernel.plan.program, registers, inputs);
}

/// Works out all that follows from `choice.row` at the asked size, and says whether it fits.
inline bool complete(Choice& choice, const Limits& limits, std::int64_t* registers) {
  const Kernel& kernel = *choice.kernel;
  evaluate(choice, limits, registers);
  const std::int64_t condition = registers[kernel.plan.condition];
  const std::int64_t local_memory = registers[kernel.plan.local_memory];
  if (condition == 0 || condition == undefined || local_memory < 0) return false;
  choice.local_memory = static_cast<std::uint64_t>(local_memory);
  if (choice.local_memory > limits.local_memory) return false;
  for (std::size_t i = 0; i < kernel.plan.size_macros.size(); ++i) {
    choice.size_macros[i] = registers[kernel.plan.size_macros[i].value];
    if (choice.size_macros[i] == undefined) return false;
  }
  const bool may_be_ragged = kernel.plan.non_uniform && limits.non_uniform;
  for (std::size_t i = 0; i < kernel.steps.size(); ++i) {
    Launch& launch = choice.launch_list[i];
    if (!shape(kernel.steps[i], registers, launch)) return false;
    if (!fits(launch, limits, may_be_ragged)) return false;
  }
  for (std::size_t i = 0; i < kernel.arguments.size(); ++i) {
    const Argument& argument = kernel.arguments[i];
    choice.amounts[i] = undefined;
    if (argument.amount == none) continue;
    const std::int64_t amount = choice.amounts[i] = registers[argument.amount];
    // A recorded program passes its scalars itself, and they may be too large for a register.
    if (amount == undefined && argument.amount < kernel.sizes.size()) continue;
    if (amount < argument.least || amount > argument.most) return false;
    if (argument.role != Role::computed && !is_size_t(amount * argument.element_bytes))
      return false;
  }
  return true;
}

}  // namespace detail

}  // namespace tunesmith
