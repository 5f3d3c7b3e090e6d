// A call enters the chain in one of two ways: through the symbol that LD_PRELOAD puts before the
// loader's, or through the loader's layers. A call that takes both passes the chain once.
#pragma once

#include <cstddef>

namespace interposer {

/// The program's code that called our symbol. Null unless this thread is in such a call.
inline thread_local const void* symbol_caller = nullptr;

struct Entrances {
  void* symbol;
  void* layer_entry;
};

/// Null for the functions of extensions.
Entrances entrances(std::size_t slot);

/// Whether some handler hooks the function.
bool is_hooked(std::size_t slot);

/// What follows us among the loader's layers.
void* next_layer_function(std::size_t slot);

}  // namespace interposer
