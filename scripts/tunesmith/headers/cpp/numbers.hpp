#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "kernel.hpp"

namespace tunesmith {

namespace detail {

using Bytes = std::vector<unsigned char>;

struct Half {
  std::uint16_t bits;

  Half() = default;
  /// Rounds towards zero, which is near enough for inputs of our own making.
  explicit Half(double value) {
    int exponent = 0;
    const double fraction = std::frexp(std::fmin(std::fabs(value), 65504), &exponent);
    const double code = exponent > -14 && fraction > 0 ? (exponent + 13) * 1024 + fraction * 2048
                                                       : std::ldexp(fraction, exponent + 24);
    bits = static_cast<std::uint16_t>(static_cast<int>(code) | (value < 0) << 15);
  }

  explicit operator double() const {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double magnitude = exponent == 31  ? (fraction ? std::nan("") : HUGE_VAL)
                             : exponent == 0 ? std::ldexp(fraction, -24)
                                             : std::ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
  }
};

constexpr bool is_real(Scalar scalar) { return scalar >= Scalar::float16; }

/// Reads and writes the elements of a buffer as doubles. Those of `Scalar::other` are its bytes.
class Numbers {
 public:
  explicit Numbers(Scalar scalar) {
    switch (scalar) {
      case Scalar::int8: use<std::int8_t>(); break;
      case Scalar::other:
      case Scalar::uint8: use<std::uint8_t>(); break;
      case Scalar::int16: use<std::int16_t>(); break;
      case Scalar::uint16: use<std::uint16_t>(); break;
      case Scalar::int32: use<std::int32_t>(); break;
      case Scalar::uint32: use<std::uint32_t>(); break;
      case Scalar::int64: use<std::int64_t>(); break;
      case Scalar::uint64: use<std::uint64_t>(); break;
      case Scalar::float16: use<Half>(); break;
      case Scalar::float32: use<float>(); break;
      case Scalar::float64: use<double>(); break;
    }
  }

  std::size_t count(const Bytes& bytes) const { return bytes.size() / width_; }
  double get(const Bytes& bytes, std::size_t index) const { return get_(&bytes[index * width_]); }
  void set(Bytes& bytes, std::size_t index, double value) const {
    set_(&bytes[index * width_], value);
  }

 private:
  template <class T>
  void use() {
    width_ = sizeof(T);
    get_ = [](const unsigned char* from) {
      T element;
      std::memcpy(&element, from, sizeof element);
      return static_cast<double>(element);
    };
    set_ = [](unsigned char* to, double value) {
      const auto element = static_cast<T>(value);
      std::memcpy(to, &element, sizeof element);
    };
  }

  std::size_t width_ = 1;
  double (*get_)(const unsigned char*) = nullptr;
  void (*set_)(unsigned char*, double) = nullptr;
};

}  // namespace detail

}  // namespace tunesmith
