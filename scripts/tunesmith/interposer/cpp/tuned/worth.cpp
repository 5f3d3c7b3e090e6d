#include "worth.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <mutex>

namespace interposer {
namespace {

#ifndef TUNESMITH_KERNEL_FACTS
#define TUNESMITH_KERNEL_FACTS
#endif
constexpr KernelFacts kernel_facts[] = {TUNESMITH_KERNEL_FACTS{}};

// Typical of small kernels on Intel's CPU runtime and on NVIDIA's driver.
constexpr double load_ms = 3, compile_ms = 300;
constexpr double bytes_loaded_per_ms_on_cpu = 5000;  // of source, as on Intel's runtime
constexpr double allowance_ms = 6;

}  // namespace

const KernelFacts* facts_of(const project::Kernel& kernel, project::DeviceType type) {
  const KernelFacts* found = nullptr;
  for (const KernelFacts& each : kernel_facts) {
    if (each.version == kernel.version && (!found || each.device_type == to_string(type))) {
      found = &each;
    }
  }
  return found;
}

double expected_saving_ms(const KernelFacts* facts, double items, double items_so_far) {
  static const char* const load_all = std::getenv("TUNESMITH_LOAD_ALL");
  if (!facts || (load_all && *load_all == '1')) return HUGE_VAL;
  return facts->saved_ms / facts->items * std::max(items * facts->launches, items_so_far);
}

double cost_ms(bool is_cached, std::size_t source_bytes, project::DeviceType type) {
  if (!is_cached) return compile_ms;
  const bool is_cpu = type == project::DeviceType::cpu;
  return std::max(load_ms, is_cpu ? source_bytes / bytes_loaded_per_ms_on_cpu : 0);
}

bool spend_allowance(double cost) {
  static std::mutex mutex;
  static double left = allowance_ms;
  const std::lock_guard lock(mutex);
  if (cost > left) return false;
  left -= cost;
  return true;
}

}  // namespace interposer
