// Finding an object, and retaining or releasing it, without a registry's lock. Programs do all
// three for every launch.
#pragma once

#include <atomic>
#include <cstdint>

namespace interposer {

inline std::size_t hash_of_handle(const void* handle, int bits) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;  // spreads aligned addresses
  return reinterpret_cast<std::uintptr_t>(handle) * golden_ratio >> (64 - bits);
}

/// An object keeps its shortcut until its last release, so it cannot change under a caller who
/// holds the object. One whose place is taken has none. `offer` and `withdraw` need the lock.
template <class State>
class Shortcut {
 public:
  void offer(const void* object, State* state) {
    if ((word_ && !names(word_, object)) || !names(word_of(object), object)) return;
    state_ = state;
    word_ = word_of(object);
  }

  /// Fails while it counts references to the object.
  bool withdraw(const void* object) {
    std::uint64_t seen = word_of(object);
    return !names(word_, object) || word_.compare_exchange_strong(seen, 0);
  }

  State* state_of(const void* object) const {
    return names(word_, object) ? state_.load() : nullptr;
  }

  unsigned references_of(const void* object) const {
    const std::uint64_t seen = word_;
    return names(seen, object) ? static_cast<unsigned>(seen - word_of(object)) : 0;
  }

  /// Fails if it is another object's, or if the count would leave its bits.
  bool count(const void* object, std::int64_t change) {
    for (std::uint64_t seen = word_; names(seen, object) && names(seen + change, object);) {
      if (word_.compare_exchange_weak(seen, seen + change)) return true;
    }
    return false;
  }

 private:
  static constexpr int count_bits = 16;

  static std::uint64_t word_of(const void* object) {
    return std::uint64_t{reinterpret_cast<std::uintptr_t>(object)} << count_bits;
  }

  static bool names(std::uint64_t word, const void* object) {
    return object && word >> count_bits == reinterpret_cast<std::uintptr_t>(object);
  }

  std::atomic<std::uint64_t> word_{0};  // the handle and a count, so that both change at once
  std::atomic<State*> state_{nullptr};
};

}  // namespace interposer
