// A name for contents: 128 bits, at the speed of memory. It is not cryptographic.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>

namespace interposer {

inline std::string digest(std::string_view bytes) {
  // Each step is one-to-one, and brings high bits down, where the next product spreads them.
  const auto mix = [](std::uint64_t word, std::uint64_t odd) {
    word = (word ^ word >> 32) * odd;
    return word ^ word >> 29;
  };
  std::uint64_t first = bytes.size(), second = ~first;
  const auto absorb = [&](std::uint64_t word) {
    first = mix(first ^ word, 0x9e3779b97f4a7c15);
    second = mix(second + word, 0xd1342543de82ef95) + first;
  };
  std::uint64_t word;
  for (; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    absorb(word);
  }
  word = 0;
  bytes.copy(reinterpret_cast<char*>(&word), sizeof word);
  absorb(word);
  char digits[33];
  std::snprintf(digits, sizeof digits, "%016llx%016llx", static_cast<unsigned long long>(first),
                static_cast<unsigned long long>(second));
  return digits;
}

}  // namespace interposer
