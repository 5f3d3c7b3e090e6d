// A call enters the chain in one of two ways: through the symbol that LD_PRELOAD puts before the
// loader's, or through the loader's layers. A call that takes both passes the chain once.
#pragma once

#include <cstddef>

namespace interposer {

/// Set while this thread is in a call that entered through our symbol.
inline thread_local bool entered_by_symbol = false;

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
