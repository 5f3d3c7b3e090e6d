// A call enters the chain in one of two ways: through the symbol that LD_PRELOAD puts before the
// loader's, or through the loader's layers. A call that takes both passes the chain once.
#pragma once

#include <atomic>
#include <cstddef>

#include "position.hpp"

namespace interposer {

/// The program's code that called our symbol. Null unless this thread is in such a call.
[[gnu::tls_model("initial-exec")]] inline thread_local const void* symbol_caller = nullptr;

struct Entrances {
  void* symbol;
  void* layer_entry;
};

/// Null for the functions of extensions.
Entrances entrances(std::size_t slot);

/// Whether some handler hooks the function.
bool is_hooked(std::size_t slot);

/// What follows us among the loader's layers. It is a copy, since one of a process's loaders may
/// end before the others. Any of them serves all objects, which carry their driver's table.
inline std::atomic<void*> next_layer[dispatch_entries];

inline void* next_layer_function(std::size_t slot) {
  return next_layer[slot].load(std::memory_order_acquire);
}

}  // namespace interposer
