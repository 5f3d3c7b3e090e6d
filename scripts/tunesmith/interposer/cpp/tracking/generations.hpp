// Drivers give a new object the handle of an old one. What we remember of a handle holds only
// within one generation of it.
#pragma once

#include <atomic>
#include <cstdint>

#include "shortcut.hpp"

namespace interposer {

/// Some handles share one, which only makes it rise more often.
inline std::atomic<std::uint64_t>& generation_of(const void* handle) {
  constexpr int bits = 10;
  static std::atomic<std::uint64_t> generations[1 << bits];
  return generations[hash_of_handle(handle, bits)];
}

template <auto Release>
inline constexpr auto ending_generation = [](auto handle) {
  ++generation_of(handle);
  return Release(handle);
};

/// For queues, which the C++ bindings retain and release around every launch.
template <auto Create>
inline constexpr auto beginning_generation = [](auto... all) {
  const auto handle = Create(all...);
  ++generation_of(handle);
  return handle;
};

/// Once the program has looked up an extension that creates them, their generations mean nothing.
inline std::atomic<bool> creates_queues_unseen{false};

}  // namespace interposer
