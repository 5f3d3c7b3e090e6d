// Stands in for OpenCL's header, which the user's machine may lack. Within the interposer, a call
// of an OpenCL function goes to the rest of the chain: see chain/hooks.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "chain/position.hpp"
#include "constants.h"

#define CL_API_CALL

using cl_uchar = std::uint8_t;
using cl_half = std::uint16_t;
using cl_int = std::int32_t;
using cl_uint = std::uint32_t;
using cl_ulong = std::uint64_t;
using cl_bool = cl_uint;
using cl_device_info = cl_uint;
using cl_image_info = cl_uint;
using cl_mem_info = cl_uint;
using cl_mem_object_type = cl_uint;
using cl_device_type = cl_ulong;
using cl_mem_flags = cl_ulong;
using cl_command_queue_properties = cl_ulong;

using cl_platform_id = struct _cl_platform_id*;
using cl_device_id = struct _cl_device_id*;
using cl_context = struct _cl_context*;
using cl_command_queue = struct _cl_command_queue*;
using cl_mem = struct _cl_mem*;
using cl_sampler = struct _cl_sampler*;
using cl_program = struct _cl_program*;
using cl_kernel = struct _cl_kernel*;
using cl_event = struct _cl_event*;

struct cl_image_format {
  cl_uint image_channel_order, image_channel_data_type;
};

struct cl_buffer_region {
  std::size_t origin, size;
};

struct cl_image_desc {
  cl_mem_object_type image_type;
  std::size_t image_width, image_height, image_depth, image_array_size;
  std::size_t image_row_pitch, image_slice_pitch;
  cl_uint num_mip_levels, num_samples;
  cl_mem buffer;
};

#include "functions.h"

namespace interposer {

template <std::size_t Slot, class Signature>
struct Function;

template <std::size_t Slot, class Result, class... Parameters>
struct Function<Slot, Result(Parameters...)> {
  static Result next(Parameters... arguments) {
    const NextLink link(Slot);
    if (link.function)
      return reinterpret_cast<Result (*)(Parameters...)>(link.function)(arguments...);
    // The process has no loader, or one that is too old for this function.
    if constexpr (std::is_same_v<Result, cl_int>) {
      return Slot == 0 ? CL_PLATFORM_NOT_FOUND_KHR : CL_INVALID_OPERATION;
    } else {
      (report_failure(arguments), ...);
      return Result();
    }
  }

 private:
  template <class Argument>
  static void report_failure([[maybe_unused]] Argument error) {
    if constexpr (std::is_same_v<Argument, cl_int*>) {
      if (error) *error = CL_INVALID_OPERATION;
    }
  }
};

namespace api {

using std::size_t;
using Sizes = const size_t*;
using BuildCallback = void (*)(cl_program, void*);

/// A function's place in the dispatch table, as in `slot_of<clFinish>`.
template <auto Function>
inline constexpr size_t slot_of = dispatch_entries;

#define TUNESMITH_DECLARE(slot, name, count, ...)                  \
  inline constexpr auto name = &Function<slot, __VA_ARGS__>::next; \
  template <>                                                      \
  inline constexpr size_t slot_of<name> = slot;
TUNESMITH_FUNCTIONS(TUNESMITH_DECLARE)

}  // namespace api
}  // namespace interposer

using namespace interposer::api;
