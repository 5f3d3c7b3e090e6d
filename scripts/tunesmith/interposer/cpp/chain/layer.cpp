// The entry points that a loader looks for in each library of OPENCL_LAYERS (cl_loader_layers).
#include <algorithm>
#include <atomic>
#include <cstring>

#include "entrances.hpp"
#include "hooks.hpp"
#include "loader.hpp"

namespace interposer {
namespace {

// A copy, since one of a process's loaders may end before the others. Any of them serves all
// objects, because each object carries its driver's table.
std::atomic<void*> next_layer[dispatch_entries];

}  // namespace

void* next_layer_function(std::size_t slot) {
  return next_layer[slot].load(std::memory_order_acquire);
}

extern "C" cl_int clGetLayerInfo(cl_uint what, size_t room, void* answer, size_t* size) {
  constexpr cl_uint layer_api_version = 0x4240, version = 100;
  if (what != layer_api_version || (answer && room < sizeof version)) return CL_INVALID_VALUE;
  if (answer) std::memcpy(answer, &version, sizeof version);
  if (size) *size = sizeof version;
  return CL_SUCCESS;
}

extern "C" cl_int clInitLayer(cl_uint entries, void* const* target, cl_uint* own_entries,
                              void* const** own) {
  if (!target || !own_entries || !own) return CL_INVALID_VALUE;
  static void* table[dispatch_entries];  // the loader fills null entries from `target`
  *own_entries = std::min<cl_uint>(entries, dispatch_entries);
  *own = table;
  for (std::size_t slot = 0; slot < *own_entries; ++slot) {
    table[slot] = is_hooked(slot) ? entrances(slot).layer_entry : nullptr;
    void* unset = nullptr;
    next_layer[slot].compare_exchange_strong(unset, target[slot]);
  }
  keep_loaded(target[slot_of<clEnqueueNDRangeKernel>]);
  return CL_SUCCESS;
}

extern "C" cl_int clInitLayerWithProperties(cl_uint entries, void* const* target,
                                            cl_uint* own_entries, void* const** own, const void*) {
  return clInitLayer(entries, target, own_entries, own);
}

extern "C" cl_int clDeinitLayer() { return CL_SUCCESS; }

}  // namespace interposer
