#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <type_traits>

#include "lookup.hpp"
#include "opencl.hpp"

namespace tunesmith {

/// A __local array.
struct LocalBytes {
  std::size_t bytes;
};

/// What is passed to a kernel: a cl_mem, LocalBytes, a number, a vector, a struct or a sampler.
class Value {
 public:
  enum class Kind { memory, local, integer, real, bytes };

  Value(cl_mem memory) : kind_(Kind::memory) { hold(memory); }
  Value(std::nullptr_t) : Value(cl_mem{}) {}
  Value(const MemoryHandle& memory) : Value(memory.get()) {}
  Value(LocalBytes local) : kind_(Kind::local), size_(local.bytes) {}

  template <class T,
            class = std::enable_if_t<std::is_trivially_copyable_v<T> &&
                                     (!std::is_pointer_v<T> || std::is_same_v<T, cl_sampler>)>>
  Value(const T& value) {
    hold(value);
    if constexpr (std::is_arithmetic_v<T>) real_ = static_cast<double>(value);
    if constexpr (std::is_floating_point_v<T>) kind_ = Kind::real;
    if constexpr (std::is_integral_v<T>) {
      kind_ = Kind::integer;
      integer_ = static_cast<std::uint64_t>(value);
    }
  }

  Kind kind() const { return kind_; }

  /// Null unless it is a buffer or an image.
  cl_mem memory() const {
    cl_mem object = nullptr;
    if (kind_ == Kind::memory) std::memcpy(&object, bytes_, sizeof object);
    return object;
  }

  bool equals(std::int64_t number) const {
    if (kind_ == Kind::real) return real_ == static_cast<double>(number);
    return kind_ == Kind::integer && integer_ == static_cast<std::uint64_t>(number);
  }

  /// The same number in a kernel's type. Nothing if that type cannot hold it.
  std::optional<Value> as(Scalar scalar) const {
    if (kind_ == Kind::memory || kind_ == Kind::local) return std::nullopt;
    if (kind_ == Kind::bytes) return *this;
    switch (scalar) {
      case Scalar::int8: return narrowed<std::int8_t>();
      case Scalar::uint8: return narrowed<std::uint8_t>();
      case Scalar::int16: return narrowed<std::int16_t>();
      case Scalar::uint16: return narrowed<std::uint16_t>();
      case Scalar::int32: return narrowed<std::int32_t>();
      case Scalar::uint32: return narrowed<std::uint32_t>();
      case Scalar::int64: return narrowed<std::int64_t>();
      case Scalar::uint64: return narrowed<std::uint64_t>();
      case Scalar::float32:
        if (std::isfinite(real_) && std::fabs(real_) > CL_FLT_MAX) return std::nullopt;
        return Value(static_cast<float>(real_));
      case Scalar::float64: return Value(real_);
      case Scalar::float16:  // only as the bits of a cl_half
        return size_ == sizeof(cl_half) ? std::optional<Value>(*this) : std::nullopt;
      case Scalar::other: break;
    }
    return *this;
  }

  /// It refers to this value.
  Passed passed() const {
    return {kind_ == Kind::local ? nullptr : bytes_, size_,
            extent_of(memory(), clGetMemObjectInfo, clGetImageInfo)};
  }

  cl_int bind(cl_kernel kernel, std::size_t index) const {
    return clSetKernelArg(kernel, static_cast<cl_uint>(index), size_,
                          kind_ == Kind::local ? nullptr : bytes_);
  }

 private:
  template <class T>
  void hold(const T& value) {
    static_assert(sizeof(T) <= sizeof bytes_, "pass a struct of over 256 bytes in a buffer");
    size_ = sizeof(T);
    std::memcpy(bytes_, &value, sizeof(T));
  }

  template <class T>
  std::optional<Value> narrowed() const {
    const T number = static_cast<T>(integer_);
    const bool same = static_cast<std::uint64_t>(number) == integer_ && (number > 0) == (real_ > 0);
    return kind_ == Kind::integer && same ? std::optional<Value>(number) : std::nullopt;
  }

  Kind kind_ = Kind::bytes;
  std::size_t size_ = 0;
  std::uint64_t integer_ = 0;
  double real_ = 0;
  alignas(16) unsigned char bytes_[256];
};

/// A value, under its name in the spec or the signature.
struct Named {
  std::string_view name;
  Value value;
};

using Arguments = List<Named>;

}  // namespace tunesmith
