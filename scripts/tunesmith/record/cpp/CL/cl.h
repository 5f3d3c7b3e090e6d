// Stands in for OpenCL's header, which the user's machine may lack. Within the interposer, a call
// of an OpenCL function goes to whatever comes after the interposer: a layer, or the loader.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>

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

struct cl_image_desc {
  cl_mem_object_type image_type;
  std::size_t image_width, image_height, image_depth, image_array_size;
  std::size_t image_row_pitch, image_slice_pitch;
  cl_uint num_mip_levels, num_samples;
  cl_mem buffer;
};

#include "functions.h"

namespace interposer {

/// The next implementation of the function with this place in the dispatch table.
void* next_function(std::size_t slot);

template <std::size_t Slot, class Signature>
struct Function;

template <std::size_t Slot, class Result, class... Parameters>
struct Function<Slot, Result(Parameters...)> {
  static constexpr std::size_t slot = Slot;
  using Returns = Result;
  template <std::size_t Index>
  using Takes = std::tuple_element_t<Index, std::tuple<Parameters...>>;

  static Result next(Parameters... arguments) {
    return reinterpret_cast<Result (*)(Parameters...)>(next_function(Slot))(arguments...);
  }
};

namespace api {

using std::size_t;
using Sizes = const size_t*;
using BuildCallback = void (*)(cl_program, void*);

#define TUNESMITH_DECLARE(slot, name, ...)             \
  using name##_function = Function<slot, __VA_ARGS__>; \
  inline constexpr auto name = &name##_function::next;
TUNESMITH_FUNCTIONS(TUNESMITH_DECLARE)

}  // namespace api
}  // namespace interposer

using namespace interposer::api;
