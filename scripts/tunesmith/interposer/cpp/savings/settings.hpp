// Which savings a device gets: those that were measured to pay on it, or those that are forced.
#pragma once

#include <CL/cl.h>

namespace interposer {

/// As text, this is "buffers=1,threads=6". What the text leaves out has the value given here.
struct Savings {
  size_t builds = 0;           // cache the program's builds
  size_t buffers = 0;          // reuse freed buffers
  size_t queues = 0;           // also where that takes markers: with several queues, or user events
  size_t threads = 0;          // that copy through pinned memory; 0 leaves transfers to the driver
  size_t piece = 4 << 20;      // the bytes of each command of a staged transfer
  size_t threshold = 1 << 20;  // the bytes of the smallest staged transfer
  size_t after = 0;            // the bytes of such transfers that go to the driver before any is
  size_t stream = 0;           // fill the pinned memory with stores that go past the caches
  size_t nonblocking = 0;      // stage calls that need not block too, if their queue is idle
  size_t uploads = 0;          // stage CL_MEM_COPY_HOST_PTR too
};

const Savings& savings_for(cl_device_id device);

/// Whether any device could get this saving. It does not call OpenCL, so an installer may ask.
bool is_ever_on(size_t Savings::* saving);

/// Whether a transfer of this size is large enough on any device. It takes no lock.
bool is_ever_staged(double bytes);

}  // namespace interposer
