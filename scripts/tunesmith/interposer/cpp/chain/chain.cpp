#include <algorithm>

#include "entrances.hpp"
#include "hooks.hpp"
#include "loader.hpp"

namespace interposer {
namespace {

class Chain {
 public:
  struct Link {
    void* hook = nullptr;
    Position position = past_all_handlers;
  };

  static const Chain& instance() {
    static const Chain only;  // it has no destructor, since exit handlers call OpenCL
    return only;
  }

  Link next(std::size_t slot, Position from) const {
    return from < length_ ? links_[slot * length_ + from] : Link();
  }

 private:
  [[gnu::cold, gnu::noinline]] Chain() {
    const std::vector<Handler*> all = handlers();
    length_ = all.size();
    links_ = new Link[dispatch_entries * length_];
    for (Position index = 0; index < length_; ++index) {
      Hooks hooks;
      all[index](hooks);
      for (std::size_t slot = 0; slot < dispatch_entries; ++slot) {
        if (!hooks.by_slot[slot]) continue;
        Link* const row = links_ + slot * length_;
        std::replace_if(
            row, row + index + 1, [](const Link& each) { return !each.hook; },
            Link{hooks.by_slot[slot], static_cast<Position>(index + 1)});
      }
    }
  }

  std::size_t length_;
  Link* links_;  // for each slot and position
};

void* function_after_chain(std::size_t slot) {
  if (symbol_caller) {
    return depends_on_loader(slot) ? loader_function_for(symbol_caller, slot)
                                   : loader_function(slot);
  }
  void* const layered = next_layer_function(slot);
  return layered ? layered : loader_function(slot);
}

}  // namespace

bool is_hooked(std::size_t slot) { return Chain::instance().next(slot, 0).hook; }

NextLink::NextLink(std::size_t slot) : before_(thread_position) {
  const Chain::Link link = Chain::instance().next(slot, before_);
  function = link.hook ? link.hook : function_after_chain(slot);
  thread_position = link.position;
}

}  // namespace interposer
