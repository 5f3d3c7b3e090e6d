#pragma once

#include <cstddef>

#include "numbers.hpp"
#include "opencl.hpp"

namespace tunesmith {

namespace detail {

/// A stand-in for one of the user's buffers or images, which tuning may overwrite.
class Copy {
 public:
  Copy(cl_context context, cl_mem original) : original_(original) {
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
  std::size_t bytes() const { return bytes_; }

  void restore(cl_command_queue queue) const {
    check(is_image_
              ? clEnqueueCopyImage(queue, original_, get(), origin, origin, region_, 0, nullptr,
                                   nullptr)
              : clEnqueueCopyBuffer(queue, original_, get(), 0, 0, bytes_, 0, nullptr, nullptr),
          "copying an argument");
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

  void write(cl_command_queue queue, const Bytes& content) const {
    check(is_image_ ? clEnqueueWriteImage(queue, get(), CL_TRUE, origin, region_, 0, 0,
                                          content.data(), 0, nullptr, nullptr)
                    : clEnqueueWriteBuffer(queue, get(), CL_TRUE, 0, bytes_, content.data(), 0,
                                           nullptr, nullptr),
          "writing an argument");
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

  cl_mem original_;
  bool is_image_ = false;
  std::size_t bytes_ = 0, region_[3] = {1, 1, 1};
  MemoryHandle backing_, copy_;
};

}  // namespace detail

}  // namespace tunesmith
