// Find the functions of the OpenCL loader that the program uses.
#pragma once

#include <cstddef>

namespace interposer {

/// The dlsym that the program would have had without us.
using Dlsym = void* (*)(void*, const char*) noexcept;
Dlsym next_dlsym() noexcept;

/// Null while no loader is in the process.
void* loader_function(std::size_t slot);

/// What a program gets that looks for `name` in a library that it has opened.
void* hooked_symbol(void* library, const char* name);

/// Keeps the library with this function in the process, and returns its handle.
void* keep_loaded(void* function);

}  // namespace interposer
