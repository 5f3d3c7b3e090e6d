// Stage the program's large reads and writes.
#pragma once

#include "staging.hpp"

namespace interposer {

/// Of consecutive bytes of a buffer, by clEnqueueReadBuffer or clEnqueueWriteBuffer.
template <auto Function>
Transfer linear_transfer(cl_command_queue queue, cl_mem buffer, size_t offset, size_t bytes,
                         const void* host) {
  const auto enqueue = [=](const Piece& piece, const HostRegion& memory, cl_event* event) {
    return Function(queue, buffer, CL_FALSE, offset + piece.first_byte, piece.bytes(), memory.start,
                    0, nullptr, event);
  };
  char* const start = static_cast<char*>(const_cast<void*>(host));
  return {slot_of<Function> == slot_of<clEnqueueReadBuffer>,
          HostRegion::packed(start, {bytes, 1, 1}), 1, enqueue};
}

}  // namespace interposer
