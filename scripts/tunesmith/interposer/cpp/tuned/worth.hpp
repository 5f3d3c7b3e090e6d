// Whether a tuned form saves more than it costs to load. It rests on tuning's times and on counts,
// and on no clock, so that two equal runs use the same forms.
#pragma once

#include <cstdint>
#include <string_view>

#include "project.hpp"

namespace interposer {

/// What the workflow knows of one recorded kernel. kernel_facts.py writes these.
struct KernelFacts {
  std::string_view version, device_type;
  double launches, items;  // all of the recording's
  double saved_ms;         // on those, by the device of this type that gained most
};

/// For a kernel that only other types of device have measured, one of theirs. Null if there is
/// none.
const KernelFacts* facts_of(const project::Kernel& kernel, project::DeviceType type);

/// `items` is the size of a grid, and `items_so_far` the sum of those that the form could have
/// served.
double expected_saving_ms(const KernelFacts* facts, double items, double items_so_far);

double cost_ms(bool is_cached, std::size_t source_bytes, project::DeviceType type);

/// Takes from the few milliseconds that a process may spend on forms that are not expected to pay.
bool spend_allowance(double cost_ms);

}  // namespace interposer
