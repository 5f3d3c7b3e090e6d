#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tunesmith {

namespace detail {

/// FNV-1a, as 16 hexadecimal digits.
inline std::string checksum(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  std::string digits(16, '0');
  for (char& digit : digits) {
    digit = "0123456789abcdef"[hash >> 60];
    hash <<= 4;
  }
  return digits;
}

}  // namespace detail

}  // namespace tunesmith
