#include "snapshot.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "objects.hpp"
#include "observer/json.hpp"

namespace interposer {

using tunesmith::check;
using tunesmith::detail::info;

Snapshot::Snapshot(const KernelObject& kernel) {
  std::vector<JsonObject> described(kernel.arguments.size());
  for (std::size_t i = 0; i < described.size(); ++i) {
    const KernelArgument& argument = kernel.arguments[i];
    if (const cl_mem memory = memory_of(argument)) {
      memories_.push_back(describe(i, memory));
    } else if (const cl_sampler sampler = sampler_of(argument)) {
      const auto ask = [&](int what) { return info<cl_uint>(clGetSamplerInfo, sampler, what); };
      const std::array modes{ask(CL_SAMPLER_NORMALIZED_COORDS), ask(CL_SAMPLER_ADDRESSING_MODE),
                             ask(CL_SAMPLER_FILTER_MODE)};
      described[i].json("sampler", json_numbers(modes));
    } else if (argument.kind == KernelArgument::bytes_given) {
      described[i].text("value", hexadecimal(argument.bytes));
    } else if (argument.kind == KernelArgument::size_given) {
      described[i].number("local_bytes", argument.size);
    }
  }
  place_in_allocations();
  for (const Memory& each : memories_) {
    JsonObject& json = described[each.argument];
    json.number("allocation", each.allocation)
        .number("offset", each.offset)
        .number("size", each.size);
    if (!each.image.empty()) json.json("image", each.image);
  }
  arguments = json_list(described, [](const JsonObject& each) { return each.str(); });
}

Snapshot::Memory Snapshot::describe(std::size_t argument, cl_mem object) {
  Memory memory{argument, object, tunesmith::extent_of(object, clGetMemObjectInfo, clGetImageInfo)};
  const auto type = info<cl_uint>(clGetMemObjectInfo, object, CL_MEM_TYPE);
  if (type == CL_MEM_OBJECT_BUFFER) {
    memory.size = info<size_t>(clGetMemObjectInfo, object, CL_MEM_SIZE);
    return memory;
  }
  const auto ask = [&](int what) { return info<size_t>(clGetImageInfo, object, what); };
  std::vector<size_t> shape{ask(CL_IMAGE_WIDTH)};
  const bool is_layered = type == CL_MEM_OBJECT_IMAGE2D_ARRAY,
             is_solid = type == CL_MEM_OBJECT_IMAGE3D;
  if (type == CL_MEM_OBJECT_IMAGE2D || is_layered || is_solid)
    shape.push_back(ask(CL_IMAGE_HEIGHT));
  if (is_solid) shape.push_back(ask(CL_IMAGE_DEPTH));
  if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY || is_layered) shape.push_back(ask(CL_IMAGE_ARRAY_SIZE));
  std::copy(shape.begin(), shape.end(), memory.region.begin());
  memory.size = ask(CL_IMAGE_ELEMENT_SIZE) * memory.region[0] * memory.region[1] * memory.region[2];
  const auto format = info<cl_image_format>(clGetImageInfo, object, CL_IMAGE_FORMAT);
  memory.image = JsonObject()
                     .number("type", type)
                     .number("channel_order", format.image_channel_order)
                     .number("channel_type", format.image_channel_data_type)
                     .json("shape", json_numbers(shape))
                     .str();
  return memory;
}

void Snapshot::place_in_allocations() {
  // Sorted by place, arguments that overlap are neighbours.
  std::vector<Memory*> sorted;
  for (Memory& each : memories_) sorted.push_back(&each);
  const auto place = [](const Memory* it) {
    return std::pair(reinterpret_cast<std::uintptr_t>(it->extent.owner), it->extent.begin);
  };
  std::sort(sorted.begin(), sorted.end(), [&](auto* a, auto* b) { return place(a) < place(b); });
  std::vector<const Memory*> first_of(memories_.size());
  const Memory* first = nullptr;
  std::uint64_t end = 0;
  for (Memory* each : sorted) {
    if (!first || each->extent.owner != first->extent.owner || each->extent.begin >= end) {
      first = each;
      end = 0;
    } else if (each->object != first->object && !(each->image.empty() && first->image.empty())) {
      obstacle = "an image shares its memory with another argument";
    }
    end = std::max(end, each->extent.end);
    each->offset = each->extent.begin - first->extent.begin;
    first_of[each - memories_.data()] = first;
  }
  // They are numbered in the arguments' order, so that addresses leave no trace in the recording.
  std::vector<const Memory*> numbered;
  for (std::size_t i = 0; i < memories_.size(); ++i) {
    Memory& each = memories_[i];
    each.allocation = std::find(numbered.begin(), numbered.end(), first_of[i]) - numbered.begin();
    if (each.allocation == numbered.size()) numbered.push_back(first_of[i]);
    sizes_.resize(numbered.size());
    sizes_[each.allocation] = std::max(sizes_[each.allocation], each.offset + each.size);
  }
}

std::uint64_t Snapshot::bytes() const {
  return std::accumulate(sizes_.begin(), sizes_.end(), std::uint64_t{0});
}

unsigned Snapshot::variety() const {
  constexpr std::size_t block = 16, most_probes = 4093;  // a prime, so as not to follow a column
  double sum = 0;
  for (const std::string& contents : allocations) {
    const std::size_t blocks = contents.size() / block;
    if (blocks < 2) {  // too short to repeat itself
      sum += contents.find_first_not_of('\0') != contents.npos;
      continue;
    }
    const std::size_t probes = std::min(blocks - 1, most_probes);
    for (std::size_t i = 0; i < probes; ++i) {
      const char* const at = contents.data() + i * (blocks - 1) / probes * block;
      if (std::memcmp(at, at + block, block) != 0) sum += 1.0 / static_cast<double>(probes);
    }
  }
  return sum ? static_cast<unsigned>(std::min(100.0, std::ceil(100 * sum / allocations.size())))
             : 0;
}

void Snapshot::start_reading(cl_command_queue queue, cl_uint wait_count, const cl_event* waits) {
  try {
    for (const std::size_t size : sizes_) allocations.emplace_back(size, '\0');
    for (const Memory& each : memories_) read(each, queue, wait_count, waits);
  } catch (const std::exception&) {
    obstacle = "its inputs could not be read";
  }
}

void Snapshot::read(const Memory& memory, cl_command_queue queue, cl_uint wait_count,
                    const cl_event* waits) {
  constexpr size_t origin[3] = {};
  const bool is_image = !memory.image.empty();
  char* const target = allocations[memory.allocation].data() + memory.offset;
  const auto flags = info<cl_mem_flags>(clGetMemObjectInfo, memory.object, CL_MEM_FLAGS);
  cl_event event = nullptr;
  cl_int code;
  if (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) {
    const auto context = info<cl_context>(clGetMemObjectInfo, memory.object, CL_MEM_CONTEXT);
    const tunesmith::MemoryHandle copy = tunesmith::detail::create_buffer(context, memory.size);
    cl_event copied = nullptr;
    check(is_image ? clEnqueueCopyImageToBuffer(queue, memory.object, copy.get(), origin,
                                                memory.region.data(), 0, wait_count, waits, &copied)
                   : clEnqueueCopyBuffer(queue, memory.object, copy.get(), 0, 0, memory.size,
                                         wait_count, waits, &copied),
          "a copy");
    code = clEnqueueReadBuffer(queue, copy.get(), CL_FALSE, 0, memory.size, target, 1, &copied,
                               &event);
    clReleaseEvent(copied);
  } else if (is_image) {
    code = clEnqueueReadImage(queue, memory.object, CL_FALSE, origin, memory.region.data(), 0, 0,
                              target, wait_count, waits, &event);
  } else {
    code = clEnqueueReadBuffer(queue, memory.object, CL_FALSE, 0, memory.size, target, wait_count,
                               waits, &event);
  }
  check(code, "a read");
  reads.emplace_back(event);
}

}  // namespace interposer
