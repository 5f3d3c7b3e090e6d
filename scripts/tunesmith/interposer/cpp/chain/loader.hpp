// Find the functions of the OpenCL loader that the program uses.
#pragma once

#include <CL/cl.h>

#include <atomic>
#include <cstddef>

namespace interposer {

/// The dlsym that the program would have had without us.
using Dlsym = void* (*)(void*, const char*) noexcept;
Dlsym next_dlsym() noexcept;

inline std::atomic<void*> loader_functions[dispatch_entries];  // those found so far
void* find_loader_function(std::size_t slot);

/// Null while no loader is in the process.
inline void* loader_function(std::size_t slot) {
  void* const known = loader_functions[slot].load(std::memory_order_acquire);
  return known ? known : find_loader_function(slot);
}

/// A process may have several loaders, such as PyOpenCL's and the system's. Any of them serves a
/// call on an object, which carries its driver's table. But each has its own list of platforms.
constexpr bool depends_on_loader(std::size_t slot) {
  return (slot <= slot_of<clCreateContextFromType> && slot != slot_of<clGetDeviceInfo>) ||
         slot == slot_of<clGetExtensionFunctionAddress> ||
         slot == slot_of<clGetExtensionFunctionAddressForPlatform>;
}

/// From the loader that this code was linked with.
void* loader_function_for(const void* caller, std::size_t slot);

/// Whether we export this name, and no loader in the process does.
bool is_ours_alone(const char* name);

/// What a program gets that looks for `name` in a library that it has opened.
void* hooked_symbol(void* library, const char* name);

/// Keeps the library with this function in the process, and returns its handle.
void* keep_loaded(void* function);

}  // namespace interposer
