#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

#include "kernel.hpp"
#include "opencl.hpp"

namespace tunesmith {

namespace detail {

using Bytes = std::vector<unsigned char>;

inline double from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const double magnitude = exponent == 31  ? (fraction ? std::nan("") : HUGE_VAL)
                           : exponent == 0 ? std::ldexp(fraction, -24)
                                           : std::ldexp(fraction + 1024, exponent - 25);
  return bits >> 15 ? -magnitude : magnitude;
}

/// Whether no element is further off than `tolerance` times the largest expected one.
template <class T>
bool within(const Bytes& found, const Bytes& expected, double tolerance) {
  const auto at = [](const Bytes& bytes, std::size_t offset) -> double {
    T value;
    std::memcpy(&value, &bytes[offset], sizeof value);
    if constexpr (std::is_integral_v<T>) {
      return from_half(value);
    } else {
      return value;
    }
  };
  double largest = 0, worst = 0;
  for (std::size_t offset = 0; offset + sizeof(T) <= expected.size(); offset += sizeof(T)) {
    const double a = at(found, offset), b = at(expected, offset);
    if (std::isfinite(a) && std::isfinite(b)) {
      largest = std::fmax(largest, std::fabs(b));
      worst = std::fmax(worst, std::fabs(a - b));
    } else if (a != b && !(std::isnan(a) && std::isnan(b))) {
      return false;
    }
  }
  return worst <= tolerance * largest;
}

/// A stand-in for one of the user's buffers or images, which tuning may overwrite.
class Copy {
 public:
  Copy(cl_context context, cl_mem original, Scalar scalar) : original_(original), scalar_(scalar) {
    const auto type = info<cl_mem_object_type>(clGetMemObjectInfo, original, CL_MEM_TYPE);
    is_image_ = type != CL_MEM_OBJECT_BUFFER;
    if (is_image_) {
      create_image(context, type);
    } else {
      bytes_ = info<std::size_t>(clGetMemObjectInfo, original, CL_MEM_SIZE);
      copy_ = create_buffer(context, bytes_);
    }
  }

  cl_mem original() const { return original_; }
  cl_mem get() const { return copy_.get(); }

  void restore(cl_command_queue queue) const {
    check(is_image_
              ? clEnqueueCopyImage(queue, original_, get(), origin, origin, region_, 0, nullptr,
                                   nullptr)
              : clEnqueueCopyBuffer(queue, original_, get(), 0, 0, bytes_, 0, nullptr, nullptr),
          "copying an argument");
  }

  void expect_present_content(cl_command_queue queue) { expected_ = read(queue); }

  /// Floating-point numbers may differ by what another order of summation causes.
  bool is_as_expected(cl_command_queue queue) const {
    const Bytes found = read(queue);
    if (found == expected_) return true;
    if (scalar_ == Scalar::float16) return within<std::uint16_t>(found, expected_, 1e-2);
    if (scalar_ == Scalar::float32) return within<float>(found, expected_, 1e-4);
    return scalar_ == Scalar::float64 && within<double>(found, expected_, 1e-10);
  }

 private:
  static constexpr std::size_t origin[3] = {0, 0, 0};

  void create_image(cl_context context, cl_mem_object_type type) {
    const auto query = [&](cl_image_info name) {
      return info<std::size_t>(clGetImageInfo, original_, name);
    };
    cl_image_desc shape{};
    shape.image_type = type;
    shape.image_width = query(CL_IMAGE_WIDTH);
    shape.image_height = query(CL_IMAGE_HEIGHT);
    shape.image_depth = query(CL_IMAGE_DEPTH);
    shape.image_array_size = query(CL_IMAGE_ARRAY_SIZE);
    std::size_t used = 0;
    bytes_ = query(CL_IMAGE_ELEMENT_SIZE);
    for (std::size_t extent :
         {shape.image_width, shape.image_height, shape.image_depth, shape.image_array_size}) {
      if (extent && used < 3) bytes_ *= region_[used++] = extent;
    }
    if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
      backing_ = create_buffer(context, bytes_);
      shape.buffer = backing_.get();
    }
    const auto format = info<cl_image_format>(clGetImageInfo, original_, CL_IMAGE_FORMAT);
    const auto flags = info<cl_mem_flags>(clGetMemObjectInfo, original_, CL_MEM_FLAGS);
    const cl_mem_flags access = flags & CL_MEM_WRITE_ONLY ? CL_MEM_WRITE_ONLY : CL_MEM_READ_WRITE;
    cl_int code;
    copy_ = MemoryHandle(clCreateImage(context, access, &format, &shape, nullptr, &code));
    check(code, "clCreateImage");
  }

  Bytes read(cl_command_queue queue) const {
    Bytes content(bytes_);
    check(is_image_ ? clEnqueueReadImage(queue, get(), CL_TRUE, origin, region_, 0, 0,
                                         content.data(), 0, nullptr, nullptr)
                    : clEnqueueReadBuffer(queue, get(), CL_TRUE, 0, bytes_, content.data(), 0,
                                          nullptr, nullptr),
          "reading a result");
    return content;
  }

  cl_mem original_;
  Scalar scalar_;
  bool is_image_ = false;
  std::size_t bytes_ = 0, region_[3] = {1, 1, 1};
  MemoryHandle backing_, copy_;
  Bytes expected_;
};

}  // namespace detail

}  // namespace tunesmith
