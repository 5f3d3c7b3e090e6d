// What we know of each OpenCL object of one kind, for as long as the program holds it.
#pragma once

#include <CL/cl.h>

#include <memory>
#include <mutex>
#include <unordered_map>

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
  }

  /// Valid while the caller holds the object.
  State* find(Object object) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(object);
    return found == entries_.end() ? nullptr : found->second.state.get();
  }

  std::shared_ptr<State> share(Object object) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(object);
    return found == entries_.end() ? nullptr : found->second.state;
  }

  template <auto Retain>
  static cl_int retain(Object object) {
    instance().count(object, 1);
    return Retain(object);
  }

  /// Forgets it first: once it is released, another thread may get a new object at its address.
  template <auto Release>
  static cl_int release(Object object) {
    instance().count(object, -1);
    return Release(object);
  }

 private:
  struct Entry {
    std::shared_ptr<State> state;
    long references;
  };

  void count(Object object, int change) {
    std::shared_ptr<State> last;  // dies outside the lock, since that may call the driver
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(object);
    if (found == entries_.end() || (found->second.references += change) > 0) return;
    last.swap(found->second.state);
    entries_.erase(found);
  }

  std::mutex mutex_;
  std::unordered_map<Object, Entry> entries_;
};

}  // namespace interposer
