// A call is staged only if all of it is valid: the driver must not accept some pieces of a call
// that it would have refused. Any other call goes to the driver as it is.
#include "transfers.hpp"

#include <optional>

#include "commands.hpp"
#include "driver_memory.hpp"

namespace interposer {
namespace {

/// No valid size or pitch is larger, and the sums of their products cannot overflow.
constexpr size_t largest_size = size_t{1} << (sizeof(size_t) == 8 ? 40 : 30);

template <class T>
T memory_info(cl_mem memory, cl_uint what) {
  return info_or_zero<T>(clGetMemObjectInfo, memory, what);
}

/// `describe` returns the transfer, or nothing if the call is invalid.
template <class Describe>
bool try_staging(cl_command_queue handle, cl_mem memory, const void* host, double bytes,
                 const CommandOptions& options, Describe describe) {
  const auto queue = host && is_ever_staged(bytes) ? watched(handle) : nullptr;
  if (!queue || !queue->is_in_order) return false;
  const Savings& savings = *queue->savings;
  if (bytes > largest_size || (!options.is_blocking && !savings.nonblocking) ||
      !is_worth_staging(savings, static_cast<size_t>(bytes)) || is_driver_memory(host)) {
    return false;
  }
  const auto flags = memory_info<cl_mem_flags>(memory, CL_MEM_FLAGS);
  if (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)) return false;  // it is on the host
  const std::optional<Transfer> transfer = describe();
  return transfer && stage(*transfer, *queue->context, handle, savings, options);
}

size_t buffer_bytes(cl_mem memory) {
  const bool is_buffer = memory_info<cl_uint>(memory, CL_MEM_TYPE) == CL_MEM_OBJECT_BUFFER;
  return is_buffer ? memory_info<size_t>(memory, CL_MEM_SIZE) : 0;
}

template <auto Function, class Host>
cl_int transfer_bytes(cl_command_queue queue, cl_mem buffer, cl_bool is_blocking, size_t offset,
                      size_t bytes, Host host, cl_uint count, const cl_event* waits,
                      cl_event* event) {
  const CallOnQueue call(queue);
  const auto describe = [&]() -> std::optional<Transfer> {
    if (offset > largest_size || offset + bytes > buffer_bytes(buffer)) return {};
    return linear_transfer<Function>(queue, buffer, offset, bytes, host);
  };
  if (try_staging(queue, buffer, host, bytes, {is_blocking != 0, count, waits, event}, describe))
    return CL_SUCCESS;
  return Function(queue, buffer, is_blocking, offset, bytes, host, count, waits, event);
}

/// A rectangle in a buffer or on the host, with its pitches of 0 filled in.
struct Rectangle {
  size_t first_byte, end, row_pitch, slice_pitch;
  bool is_packed;
};

std::optional<Rectangle> valid_rectangle(Sizes origin, Triple extent, size_t row_pitch,
                                         size_t slice_pitch) {
  if (!row_pitch) row_pitch = extent[0];
  if (1.0 * row_pitch * extent[1] > largest_size) return {};
  if (!slice_pitch) slice_pitch = row_pitch * extent[1];
  if (row_pitch < extent[0] || slice_pitch < row_pitch * extent[1] || slice_pitch % row_pitch)
    return {};
  const double far_end =
      origin[0] + 1.0 * origin[1] * row_pitch + (1.0 * origin[2] + extent[2]) * slice_pitch;
  if (far_end > largest_size) return {};
  const size_t first = origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch;
  const size_t end =
      first + extent[0] + (extent[1] - 1) * row_pitch + (extent[2] - 1) * slice_pitch;
  return Rectangle{first, end, row_pitch, slice_pitch,
                   end - first == extent[0] * extent[1] * extent[2]};
}

template <auto Function, class Host>
cl_int transfer_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool is_blocking, Sizes origin,
                          Sizes host_origin, Sizes region, size_t row_pitch, size_t slice_pitch,
                          size_t host_row_pitch, size_t host_slice_pitch, Host host, cl_uint count,
                          const cl_event* waits, cl_event* event) {
  const CallOnQueue call(queue);
  const auto describe = [&]() -> std::optional<Transfer> {
    const Triple extent{region[0], region[1], region[2]};
    const auto there = valid_rectangle(origin, extent, row_pitch, slice_pitch);
    const auto here = valid_rectangle(host_origin, extent, host_row_pitch, host_slice_pitch);
    if (!there || !here || there->end > buffer_bytes(buffer)) return {};
    char* const start = static_cast<char*>(const_cast<void*>(host)) + here->first_byte;
    constexpr bool is_read = std::is_same_v<Host, void*>;
    static constexpr size_t corner[3] = {};
    if (there->is_packed && here->is_packed) {  // as one long row, which drivers move fastest
      const auto enqueue = [=](const Piece& piece, const HostRegion& memory, cl_event* ended) {
        const Triple place{there->first_byte + piece.first_byte, 0, 0};
        return Function(queue, buffer, CL_FALSE, place.data(), corner, piece.extent.data(), 0, 0, 0,
                        0, memory.start, 0, nullptr, ended);
      };
      return Transfer{is_read, HostRegion::packed(start, {here->end - here->first_byte, 1, 1}), 1,
                      enqueue};
    }
    const auto enqueue = [=](const Piece& piece, const HostRegion& memory, cl_event* ended) {
      const Triple place{origin[0] + piece.origin[0], origin[1] + piece.origin[1],
                         origin[2] + piece.origin[2]};
      return Function(queue, buffer, CL_FALSE, place.data(), corner, piece.extent.data(),
                      there->row_pitch, there->slice_pitch, memory.row_pitch, memory.slice_pitch,
                      memory.start, 0, nullptr, ended);
    };
    return Transfer{is_read, {start, extent, here->row_pitch, here->slice_pitch}, 1, enqueue};
  };
  if (origin && host_origin && region &&
      try_staging(queue, buffer, host, 1.0 * region[0] * region[1] * region[2],
                  {is_blocking != 0, count, waits, event}, describe)) {
    return CL_SUCCESS;
  }
  return Function(queue, buffer, is_blocking, origin, host_origin, region, row_pitch, slice_pitch,
                  host_row_pitch, host_slice_pitch, host, count, waits, event);
}

/// In pixels. It is all 0 for one that is not staged: an image of one dimension, or with mipmaps.
Triple image_extent(cl_mem image, cl_uint type) {
  const auto size = [&](cl_uint what) { return info_or_zero<size_t>(clGetImageInfo, image, what); };
  if (info_or_zero<cl_uint>(clGetImageInfo, image, CL_IMAGE_NUM_MIP_LEVELS) > 1) return {};
  const size_t slices = type == CL_MEM_OBJECT_IMAGE3D         ? size(CL_IMAGE_DEPTH)
                        : type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? size(CL_IMAGE_ARRAY_SIZE)
                                                              : type == CL_MEM_OBJECT_IMAGE2D;
  return slices ? Triple{size(CL_IMAGE_WIDTH), size(CL_IMAGE_HEIGHT), slices} : Triple{};
}

template <auto Function, class Host>
cl_int transfer_pixels(cl_command_queue queue, cl_mem image, cl_bool is_blocking, Sizes origin,
                       Sizes region, size_t row_pitch, size_t slice_pitch, Host host, cl_uint count,
                       const cl_event* waits, cl_event* event) {
  const CallOnQueue call(queue);
  const auto pixel = info_or_zero<size_t>(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
  const auto describe = [&]() -> std::optional<Transfer> {
    const auto type = memory_info<cl_uint>(image, CL_MEM_TYPE);
    const bool is_flat = type == CL_MEM_OBJECT_IMAGE2D;
    const Triple whole = image_extent(image, type), corner{};
    for (size_t axis = 0; axis < 3; ++axis) {
      if (origin[axis] > whole[axis] || region[axis] > whole[axis] - origin[axis]) return {};
    }
    const Triple extent{region[0] * pixel, region[1], region[2]};
    const auto here = valid_rectangle(corner.data(), extent, row_pitch, slice_pitch);
    if (!here || row_pitch % pixel || (is_flat && slice_pitch)) return {};
    const auto enqueue = [=](const Piece& piece, const HostRegion& memory, cl_event* ended) {
      const Triple place{origin[0] + piece.origin[0] / pixel, origin[1] + piece.origin[1],
                         origin[2] + piece.origin[2]};
      const Triple pixels{piece.extent[0] / pixel, piece.extent[1], piece.extent[2]};
      return Function(queue, image, CL_FALSE, place.data(), pixels.data(), memory.row_pitch,
                      is_flat ? 0 : memory.slice_pitch, memory.start, 0, nullptr, ended);
    };
    char* const start = static_cast<char*>(const_cast<void*>(host));
    return Transfer{std::is_same_v<Host, void*>,
                    {start, extent, here->row_pitch, here->slice_pitch},
                    pixel,
                    enqueue};
  };
  if (origin && region &&
      try_staging(queue, image, host, 1.0 * pixel * region[0] * region[1] * region[2],
                  {is_blocking != 0, count, waits, event}, describe)) {
    return CL_SUCCESS;
  }
  return Function(queue, image, is_blocking, origin, region, row_pitch, slice_pitch, host, count,
                  waits, event);
}

template <auto Function>
struct AfterStagedTransfer {
  static constexpr auto call = [](cl_command_queue queue, auto... rest) {
    const CallOnQueue call(queue);
    return Function(queue, rest...);
  };
};

}  // namespace

void stage_transfers(Hooks& hooks) {
  if (!is_ever_on(&Savings::threads)) return;
  EnqueueFunctions::wrap<AfterStagedTransfer>(hooks);
  hooks.add<clEnqueueReadBuffer>(transfer_bytes<clEnqueueReadBuffer>);
  hooks.add<clEnqueueWriteBuffer>(transfer_bytes<clEnqueueWriteBuffer>);
  hooks.add<clEnqueueReadBufferRect>(transfer_rectangle<clEnqueueReadBufferRect>);
  hooks.add<clEnqueueWriteBufferRect>(transfer_rectangle<clEnqueueWriteBufferRect>);
  hooks.add<clEnqueueReadImage>(transfer_pixels<clEnqueueReadImage>);
  hooks.add<clEnqueueWriteImage>(transfer_pixels<clEnqueueWriteImage>);
}

}  // namespace interposer
