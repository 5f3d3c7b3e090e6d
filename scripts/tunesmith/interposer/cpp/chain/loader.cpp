#include "loader.hpp"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <cstring>

#include "entrances.hpp"
#include "hooks.hpp"

namespace interposer {
namespace {

/// RTLD_NEXT misses a loader that dlopen brought in, as in every Python program.
void* opened_loader() {
  const char* path = nullptr;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* found) {
        const char* const name = std::strrchr(library->dlpi_name, '/');
        const bool is_loader = name && std::strncmp(name, "/libOpenCL", 10) == 0;
        if (is_loader) *static_cast<const char**>(found) = library->dlpi_name;
        return int{is_loader};
      },
      &path);
  return path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
}

}  // namespace

void* keep_loaded(void* function) {
  Dl_info place;
  return dladdr(function, &place) ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
}

void* loader_function(std::size_t slot) {
  static std::atomic<void*> known[dispatch_entries];
  void* function = known[slot].load(std::memory_order_acquire);
  if (function) return function;
  function = next_dlsym()(RTLD_NEXT, function_names[slot]);
  if (function) {
    keep_loaded(function);
  } else if (void* const loader = opened_loader()) {
    function = next_dlsym()(loader, function_names[slot]);
  }
  dlerror();  // or the program would take our failures for its own
  known[slot].store(function, std::memory_order_release);
  return function;
}

void* hooked_symbol(void* library, const char* name) {
  void* const found = next_dlsym()(library, name);
  for (std::size_t slot = 0; found && slot < dispatch_entries; ++slot) {
    if (!function_names[slot] || std::strcmp(name, function_names[slot]) != 0) continue;
    // Drivers export the same names, and the loader must get theirs.
    if (found == loader_function(slot)) return entrances(slot).symbol;
  }
  return found;
}

}  // namespace interposer
