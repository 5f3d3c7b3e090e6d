// What we know of each OpenCL object of one kind, for as long as the program holds it.
#pragma once

#include <CL/cl.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "shortcut.hpp"

namespace interposer {

template <class Object, class State>
class Registry {
 public:
  /// It is never destroyed, since programs call OpenCL from their own exit handlers.
  static Registry& instance() {
    static Registry& only = *new Registry;
    return only;
  }

  void add(Object object, std::shared_ptr<State> state) {
    const std::lock_guard lock(mutex_);
    Entry& entry = entries_[object];
    entry.state.swap(state);
    entry.references = 1;
    was_used_ = true;
    shortcut_of(object).offer(object, entry.state.get());
  }

  /// Valid while the caller holds the object.
  State* find(Object object) {
    if (State* const state = shortcut_of(object).state_of(object)) return state;
    return with_entry(object, [](auto found) { return found->second.state.get(); });
  }

  std::shared_ptr<State> share(Object object) {
    return with_entry(object, [](auto found) { return found->second.state; });
  }

  std::vector<std::shared_ptr<State>> share_all() {
    const std::lock_guard lock(mutex_);
    std::vector<std::shared_ptr<State>> states;
    for (const auto& [object, entry] : entries_) states.push_back(entry.state);
    return states;
  }

  /// Those of the program. It is 0 for an unknown object.
  unsigned references(Object object) {
    return with_entry(object, [&](auto found) {
      return found->second.references + shortcut_of(object).references_of(object);
    });
  }

  /// Returns whether the object is known.
  bool add_reference(Object object) {
    return shortcut_of(object).count(object, +1) ||
           with_entry(object, [](auto found) { return ++found->second.references; });
  }

  /// Returns the state if that was the last. It dies outside the lock, as that may call the driver.
  /// Call it first: once the object is released, another thread may get a new one at its address.
  std::shared_ptr<State> drop_reference(Object object) {
    Shortcut<State>& shortcut = shortcut_of(object);
    if (shortcut.count(object, -1)) return nullptr;
    return with_entry(object, [&](auto found) -> std::shared_ptr<State> {
      unsigned& references = found->second.references;
      while (references == 1 && !shortcut.withdraw(object)) {
        if (shortcut.count(object, -1)) return nullptr;
      }
      return --references ? nullptr : entries_.extract(found).mapped().state;
    });
  }

  template <auto Retain>
  static cl_int retain(Object object) {
    instance().add_reference(object);
    return Retain(object);
  }

  template <auto Release>
  static cl_int release(Object object) {
    instance().drop_reference(object);
    return Release(object);
  }

 private:
  struct Entry {
    std::shared_ptr<State> state;
    unsigned references;  // at least one; its shortcut counts the others
  };

  static constexpr int shortcut_bits = 9;

  Shortcut<State>& shortcut_of(Object object) {
    return shortcuts_[hash_of_handle(object, shortcut_bits)];
  }

  template <class Action>
  auto with_entry(Object object, Action action) {
    using Result = decltype(action(entries_.begin()));
    if (!was_used_) return Result();
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(object);
    return found == entries_.end() ? Result() : action(found);
  }

  std::atomic<bool> was_used_{false};
  std::mutex mutex_;
  std::unordered_map<Object, Entry> entries_;
  Shortcut<State> shortcuts_[1 << shortcut_bits];
};

}  // namespace interposer
