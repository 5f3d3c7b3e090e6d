// The entry points that a loader looks for in each library of OPENCL_LAYERS (cl_loader_layers).
#include <algorithm>
#include <atomic>
#include <cstring>

#include "entrances.hpp"
#include "hooks.hpp"
#include "loader.hpp"

namespace interposer {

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
  // The loader fills null entries from `target`. Only the first loader is in `next_layer`.
  static void* tables[2][dispatch_entries];
  const void* const next = next_layer_function(slot_of<clGetPlatformIDs>);
  const bool is_first = !next || next == target[slot_of<clGetPlatformIDs>];
  *own_entries = std::min<cl_uint>(entries, dispatch_entries);
  *own = tables[is_first];
  for (std::size_t slot = 0; slot < *own_entries; ++slot) {
    const bool is_taken = is_hooked(slot) && (is_first || !depends_on_loader(slot));
    tables[is_first][slot] = is_taken ? entrances(slot).layer_entry : nullptr;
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
