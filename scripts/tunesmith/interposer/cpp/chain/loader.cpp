#include "loader.hpp"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <cstring>

#include "entrances.hpp"
#include "hooks.hpp"

namespace interposer {
namespace {

/// The first library that called us and had a loader of its own, perhaps linked statically.
std::atomic<void*> library_with_loader{nullptr};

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
  return path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : library_with_loader.load();
}

std::size_t slot_named(const char* name) {
  std::size_t slot = 0;
  for (; slot < dispatch_entries; ++slot) {
    if (function_names[slot] && std::strcmp(name, function_names[slot]) == 0) break;
  }
  return slot;
}

}  // namespace

void* keep_loaded(void* function) {
  Dl_info place;
  return dladdr(function, &place) ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
}

void* find_loader_function(std::size_t slot) {
  void* function = next_dlsym()(RTLD_NEXT, function_names[slot]);
  if (function) {
    keep_loaded(function);
  } else if (void* const loader = opened_loader()) {
    function = next_dlsym()(loader, function_names[slot]);
  }
  dlerror();  // or the program would take our failures for its own
  loader_functions[slot].store(function, std::memory_order_release);
  return function;
}

void* loader_function_for(const void* caller, std::size_t slot) {
  void* function = next_dlsym()(RTLD_NEXT, function_names[slot]);
  if (void* const library = function ? nullptr : keep_loaded(const_cast<void*>(caller))) {
    function = next_dlsym()(library, function_names[slot]);
    if (void* none = nullptr; function && function != entrances(slot).symbol) {
      library_with_loader.compare_exchange_strong(none, library);
    }
  }
  dlerror();
  return function && function != entrances(slot).symbol ? function : loader_function(slot);
}

bool is_ours_alone(const char* name) {
  const std::size_t slot = slot_named(name);
  return slot < dispatch_entries && !loader_function(slot);
}

void* hooked_symbol(void* library, const char* name) {
  const std::size_t slot = slot_named(name);
  void* const loaders = slot < dispatch_entries ? loader_function(slot) : nullptr;
  void* const found = next_dlsym()(library, name);
  if (!found || slot == dispatch_entries) return found;
  void* const ours = entrances(slot).symbol;
  // The program's own handle shows our symbols. The second search fails, and sets dlerror.
  if (found == ours && !loaders) return next_dlsym()(RTLD_NEXT, name);
  // Drivers export the same names, and the loader must get theirs.
  return found == loaders ? ours : found;
}

}  // namespace interposer
