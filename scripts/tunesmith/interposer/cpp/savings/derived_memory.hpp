// Sub-buffers and images, which may lie in the memory of another object.
#pragma once

#include "chain/hooks.hpp"

namespace interposer {

/// `note` returns the new object. Either of its arguments may be null.
template <cl_mem (*note)(cl_mem created, cl_mem parent)>
void follow_derived_memory(Hooks& hooks) {
  hooks.add<clCreateSubBuffer>(
      [](cl_mem parent, auto... rest) { return note(clCreateSubBuffer(parent, rest...), parent); });
  hooks.add<clCreateImage>(
      [](cl_context owner, cl_mem_flags flags, auto format, auto shape, auto... rest) {
        const cl_mem image = clCreateImage(owner, flags, format, shape, rest...);
        return note(image, image ? shape->buffer : nullptr);
      });
  hooks.add<clCreateImageWithProperties>([](cl_context owner, auto properties, cl_mem_flags flags,
                                            auto format, auto shape, auto... rest) {
    const cl_mem image =
        clCreateImageWithProperties(owner, properties, flags, format, shape, rest...);
    return note(image, image ? shape->buffer : nullptr);
  });
}

}  // namespace interposer
