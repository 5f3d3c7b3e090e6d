#include <algorithm>

#include "entrances.hpp"
#include "hooks.hpp"
#include "loader.hpp"

namespace interposer {

void assemble_chain() {
  [[maybe_unused]] static const bool once = [] {
    const std::vector<Handler*> all = handlers();
    for (Position index = 0; index < all.size(); ++index) {
      Hooks hooks;
      all[index](hooks);
      for (std::size_t slot = 0; slot < dispatch_entries; ++slot) {
        if (!hooks.by_slot[slot]) continue;
        std::replace_if(
            links[slot], links[slot] + index + 1, [](const Link& each) { return !each.hook; },
            Link{hooks.by_slot[slot], static_cast<Position>(index + 1)});
      }
    }
    return is_chain_assembled = true;
  }();
}

void* function_after_chain(std::size_t slot) {
  if (symbol_caller) {
    return depends_on_loader(slot) ? loader_function_for(symbol_caller, slot)
                                   : loader_function(slot);
  }
  void* const layered = next_layer_function(slot);
  return layered ? layered : loader_function(slot);
}

bool is_hooked(std::size_t slot) { return links[slot][start_of_chain()].hook; }

}  // namespace interposer
