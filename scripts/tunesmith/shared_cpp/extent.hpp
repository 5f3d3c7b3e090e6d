#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace tunesmith {

/// The memory that a buffer or an image covers. The default covers none.
struct Extent {
  const void* owner = nullptr;       // the outermost memory object, or null for the host's memory
  std::uint64_t begin = 0, end = 0;  // in bytes: offsets into the owner, or addresses

  /// For memory that could lie anywhere, such as an SVM pointer.
  static constexpr Extent unknown() { return {nullptr, UINT64_MAX, UINT64_MAX}; }

  constexpr bool is_unknown() const { return begin == UINT64_MAX; }

  constexpr bool overlaps(const Extent& other) const {
    if (end == 0 || other.end == 0) return false;
    if (is_unknown() || other.is_unknown()) return true;
    return owner == other.owner && begin < other.end && other.begin < end;
  }
};

/// Follows sub-buffers and images to the buffer or the host memory beneath them. The last two
/// arguments are clGetMemObjectInfo and clGetImageInfo, so that this needs no OpenCL header.
template <class Memory, class MemoryQuery, class ImageQuery>
Extent extent_of(Memory memory, MemoryQuery memory_info, ImageQuery image_info) {
  constexpr std::uint32_t mem_type = 0x1100, mem_flags = 0x1101, mem_size = 0x1102;
  constexpr std::uint32_t mem_host_ptr = 0x1103, mem_associated = 0x1107, mem_offset = 0x1108;
  constexpr std::uint32_t image_row_pitch = 0x1112, image_slice_pitch = 0x1113;
  constexpr std::uint32_t image_height = 0x1115, image_depth = 0x1116, image_array_size = 0x1117;
  constexpr std::uint32_t image_buffer = 0x1118, object_buffer = 0x10F0;
  constexpr std::uint64_t use_host_ptr = 1 << 3;
  if (!memory) return {};
  bool answered = true;
  const auto ask = [&](std::uint32_t name, auto value) {
    answered = answered && memory_info(memory, name, sizeof value, &value, nullptr) == 0;
    return value;
  };
  const std::uint64_t size = ask(mem_size, std::size_t{});
  const bool is_buffer = ask(mem_type, std::uint32_t{}) == object_buffer;
  Memory parent = ask(mem_associated, Memory{});
  if (!is_buffer && !parent) image_info(memory, image_buffer, sizeof parent, &parent, nullptr);
  Extent extent{memory, 0, size};
  if (parent) {
    extent = extent_of(parent, memory_info, image_info);
    if (is_buffer && !extent.is_unknown()) {  // an image counts as all of its buffer
      extent.begin += ask(mem_offset, std::size_t{});
      extent.end = extent.begin + size;
    }
  } else if (ask(mem_flags, std::uint64_t{}) & use_host_ptr) {
    const auto address =
        reinterpret_cast<std::uintptr_t>(ask(mem_host_ptr, static_cast<void*>(nullptr)));
    const auto of_image = [&](std::uint32_t name) -> std::uint64_t {
      std::size_t value = 0;
      answered = answered && image_info(memory, name, sizeof value, &value, nullptr) == 0;
      return value;
    };
    std::uint64_t bytes = size;
    if (!is_buffer) {  // a driver's size of it need not count the gaps between the host's rows
      const std::uint64_t slices = of_image(image_depth) + of_image(image_array_size);
      bytes = slices
                  ? slices * of_image(image_slice_pitch)
                  : std::max<std::uint64_t>(of_image(image_height), 1) * of_image(image_row_pitch);
    }
    extent = {nullptr, address, address + bytes};
    answered = answered && bytes > 0;
  }
  return answered && size > 0 ? extent : Extent::unknown();
}

}  // namespace tunesmith
