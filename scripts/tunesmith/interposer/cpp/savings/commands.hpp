// The functions that put a command into a queue, which is their first parameter.
#pragma once

#include "chain/hooks.hpp"

namespace interposer {

template <auto... Functions>
struct FunctionList {
  /// Hooks each function with `Wrapper<function>::call`.
  template <template <auto> class Wrapper>
  static void wrap(Hooks& hooks) {
    (hooks.add<Functions>(Wrapper<Functions>::call), ...);
  }
};

using EnqueueFunctions = FunctionList<
    clEnqueueReadBuffer, clEnqueueWriteBuffer, clEnqueueCopyBuffer, clEnqueueFillBuffer,
    clEnqueueReadBufferRect, clEnqueueWriteBufferRect, clEnqueueCopyBufferRect, clEnqueueReadImage,
    clEnqueueWriteImage, clEnqueueCopyImage, clEnqueueFillImage, clEnqueueCopyImageToBuffer,
    clEnqueueCopyBufferToImage, clEnqueueMapBuffer, clEnqueueMapImage, clEnqueueUnmapMemObject,
    clEnqueueMigrateMemObjects, clEnqueueNDRangeKernel, clEnqueueTask, clEnqueueNativeKernel,
    clEnqueueMarker, clEnqueueWaitForEvents, clEnqueueBarrier, clEnqueueMarkerWithWaitList,
    clEnqueueBarrierWithWaitList, clEnqueueSVMFree, clEnqueueSVMMemcpy, clEnqueueSVMMemFill,
    clEnqueueSVMMap, clEnqueueSVMUnmap, clEnqueueSVMMigrateMem>;

}  // namespace interposer
