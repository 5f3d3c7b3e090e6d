// What the savings know of OpenCL objects, for as long as the program holds them. The state is
// shared, since our own commands use it while another thread may release the object.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "per_process.hpp"

namespace interposer {

template <class Object, class State>
class Held {
 public:
  static void add(Object object, std::shared_ptr<State> state) {
    Held& it = per_process<Held>();
    const std::lock_guard lock(it.mutex_);
    Entry& entry = it.entries_[object];
    entry.state.swap(state);
    entry.references = 1;
    it.was_used_ = true;
  }

  static std::shared_ptr<State> find(Object object) {
    return with_entry(object, [](auto&, auto found) { return found->second.state; });
  }

  static unsigned references(Object object) {
    return with_entry(object, [](auto&, auto found) { return found->second.references; });
  }

  /// Whether the object is known.
  static bool retain(Object object) {
    return with_entry(object, [](auto&, auto found) { return ++found->second.references; });
  }

  /// The state, if this was the last reference. Call it before the driver frees the address.
  static std::shared_ptr<State> release(Object object) {
    return with_entry(object, [](auto& entries, auto found) {
      return --found->second.references ? nullptr
                                        : std::move(entries.extract(found).mapped().state);
    });
  }

  static std::vector<std::shared_ptr<State>> all() {
    Held& it = per_process<Held>();
    const std::lock_guard lock(it.mutex_);
    std::vector<std::shared_ptr<State>> states;
    for (const auto& [object, entry] : it.entries_) states.push_back(entry.state);
    return states;
  }

 private:
  struct Entry {
    std::shared_ptr<State> state;
    unsigned references;
  };

  template <class Action>
  static auto with_entry(Object object, Action action) {
    Held& it = per_process<Held>();
    using Result = decltype(action(it.entries_, it.entries_.begin()));
    if (!it.was_used_) return Result();
    const std::lock_guard lock(it.mutex_);
    const auto found = it.entries_.find(object);
    return found == it.entries_.end() ? Result() : action(it.entries_, found);
  }

  std::atomic<bool> was_used_{false};
  std::mutex mutex_;
  std::unordered_map<Object, Entry> entries_;
};

}  // namespace interposer
