#include "reads.hpp"

#include <atomic>
#include <list>
#include <mutex>
#include <string>

#include "clock.hpp"
#include "handlers.hpp"
#include "pending.hpp"
#include "tracking/digest.hpp"
#include "waiting.hpp"

namespace interposer {
namespace {

/// Where a read lands in the program's memory. A pitch of 0 means that there is no padding.
struct HostRegion {
  const void* start;
  size_t row_bytes, rows = 1, slices = 1, row_pitch = 0, slice_pitch = 0;

  size_t row_step() const { return row_pitch ? row_pitch : row_bytes; }
  size_t slice_step() const { return slice_pitch ? slice_pitch : rows * row_step(); }
};

HostRegion image_region(cl_mem image, const void* start, Sizes extents, size_t row_pitch,
                        size_t slice_pitch) {
  size_t pixel = 0;
  cl_mem_object_type type = 0;
  clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, nullptr);
  clGetMemObjectInfo(image, CL_MEM_TYPE, sizeof type, &type, nullptr);
  if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {  // its second extent counts slices
    return {start, extents[0] * pixel, 1, extents[1], row_pitch, slice_pitch};
  }
  return {start, extents[0] * pixel, extents[1], extents[2], row_pitch, slice_pitch};
}

void log_read(const HostRegion& region) {
  const OwnCost ours;
  std::string row_digests;
  for (size_t slice = 0; slice < region.slices; ++slice) {
    const char* row = static_cast<const char*>(region.start) + slice * region.slice_step();
    for (size_t i = 0; i < region.rows; ++i, row += region.row_step()) {
      row_digests += digest({row, region.row_bytes});
    }
  }
  if (!observations()) return;
  observations()->append(JsonObject()
                             .text("line", "read")
                             .number("size", region.row_bytes * region.rows * region.slices)
                             .text("digest", digest(row_digests)));
}

struct ReadUnderWay {
  tunesmith::EventHandle event;
  HostRegion region;
};

// Held while digesting, so that no other thread tells the program of a read's end meanwhile.
struct ReadsUnderWay {
  std::recursive_mutex mutex;
  std::list<ReadUnderWay> reads;

  static ReadsUnderWay& instance() {
    static ReadsUnderWay& only = *new ReadsUnderWay;
    return only;
  }
};

/// One call that reads. A read that does not block needs an event.
class ReadCall {
 public:
  ReadCall(cl_command_queue queue, cl_bool is_blocking, cl_event* asked)
      : event(asked || is_blocking ? asked : &own_event_), queue_(queue), blocks_(is_blocking) {}

  /// The driver has accepted it.
  void lands_in(const HostRegion& region) {
    if (blocks_) return log_read(region);
    using tunesmith::EventHandle;
    EventHandle held = own_event_ ? EventHandle(own_event_) : EventHandle::share(*event);
    // At once if that is safe, since the next read may go to the same place.
    wait_if_safe(queue_, held.get());
    ReadsUnderWay& all = ReadsUnderWay::instance();
    const std::lock_guard lock(all.mutex);
    all.reads.push_back({std::move(held), region});
  }

  cl_event* const event;

 private:
  cl_event own_event_ = nullptr;
  cl_command_queue queue_;
  bool blocks_;
};

cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                   size_t size, void* target, cl_uint count, const cl_event* waits,
                   cl_event* event) {
  ReadCall read(queue, blocks, event);
  const cl_int code =
      clEnqueueReadBuffer(queue, buffer, blocks, offset, size, target, count, waits, read.event);
  if (code == CL_SUCCESS) read.lands_in({target, size});
  return code;
}

cl_int read_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocks, Sizes origin,
                      Sizes host_origin, Sizes extents, size_t row_pitch, size_t slice_pitch,
                      size_t host_row_pitch, size_t host_slice_pitch, void* target, cl_uint count,
                      const cl_event* waits, cl_event* event) {
  ReadCall read(queue, blocks, event);
  const cl_int code = clEnqueueReadBufferRect(queue, buffer, blocks, origin, host_origin, extents,
                                              row_pitch, slice_pitch, host_row_pitch,
                                              host_slice_pitch, target, count, waits, read.event);
  if (code != CL_SUCCESS) return code;
  HostRegion region{target, extents[0], extents[1], extents[2], host_row_pitch, host_slice_pitch};
  region.start = static_cast<char*>(target) + host_origin[0] + host_origin[1] * region.row_step() +
                 host_origin[2] * region.slice_step();
  read.lands_in(region);
  return code;
}

cl_int read_image(cl_command_queue queue, cl_mem image, cl_bool blocks, Sizes origin, Sizes extents,
                  size_t row_pitch, size_t slice_pitch, void* target, cl_uint count,
                  const cl_event* waits, cl_event* event) {
  ReadCall read(queue, blocks, event);
  const cl_int code = clEnqueueReadImage(queue, image, blocks, origin, extents, row_pitch,
                                         slice_pitch, target, count, waits, read.event);
  if (code != CL_SUCCESS) return code;
  read.lands_in(image_region(image, target, extents, row_pitch, slice_pitch));
  return code;
}

void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_ulong flags,
                 size_t offset, size_t size, cl_uint count, const cl_event* waits, cl_event* event,
                 cl_int* error) {
  const bool reads = flags & CL_MAP_READ;
  ReadCall read(queue, blocks, event);
  void* const start = clEnqueueMapBuffer(queue, buffer, blocks, flags, offset, size, count, waits,
                                         reads ? read.event : event, error);
  if (start && reads) read.lands_in({start, size});
  return start;
}

void* map_image(cl_command_queue queue, cl_mem image, cl_bool blocks, cl_ulong flags, Sizes origin,
                Sizes extents, size_t* row_pitch, size_t* slice_pitch, cl_uint count,
                const cl_event* waits, cl_event* event, cl_int* error) {
  const bool reads = flags & CL_MAP_READ;
  ReadCall read(queue, blocks, event);
  void* const start =
      clEnqueueMapImage(queue, image, blocks, flags, origin, extents, row_pitch, slice_pitch, count,
                        waits, reads ? read.event : event, error);
  if (!start || !reads) return start;
  read.lands_in(image_region(image, start, extents, *row_pitch, slice_pitch ? *slice_pitch : 0));
  return start;
}

cl_int map_shared(cl_command_queue queue, cl_bool blocks, cl_ulong flags, void* start, size_t size,
                  cl_uint count, const cl_event* waits, cl_event* event) {
  const bool reads = flags & CL_MAP_READ;
  ReadCall read(queue, blocks, event);
  const cl_int code =
      clEnqueueSVMMap(queue, blocks, flags, start, size, count, waits, reads ? read.event : event);
  if (code == CL_SUCCESS && reads) read.lands_in({start, size});
  return code;
}

/// The program has not seen a map that is still under way, and its memory is about to go.
void forget_map(const void* start) {
  ReadsUnderWay& all = ReadsUnderWay::instance();
  const std::lock_guard lock(all.mutex);
  all.reads.remove_if([&](const ReadUnderWay& each) { return each.region.start == start; });
}

struct DigestingAfterwards {
  explicit DigestingAfterwards(std::size_t) {}
  ~DigestingAfterwards() { digest_finished_reads(); }
};

}  // namespace

void digest_finished_reads() {
  ReadsUnderWay& all = ReadsUnderWay::instance();
  const std::lock_guard lock(all.mutex);
  std::list<ReadUnderWay> taken;  // the driver may call the program back from these calls
  taken.swap(all.reads);
  taken.remove_if([](const ReadUnderWay& each) {
    const cl_int status = status_of(each.event.get());
    if (status == CL_COMPLETE) log_read(each.region);
    return status <= CL_COMPLETE;
  });
  all.reads.splice(all.reads.begin(), taken);
}

void digest_reads_after_calls(Hooks& hooks) { hooks.guard_all<DigestingAfterwards>(); }

void digest_reads(Hooks& hooks) {
  hooks.add<clEnqueueReadBuffer>(read_buffer);
  hooks.add<clEnqueueReadBufferRect>(read_rectangle);
  hooks.add<clEnqueueReadImage>(read_image);
  hooks.add<clEnqueueMapBuffer>(map_buffer);
  hooks.add<clEnqueueMapImage>(map_image);
  hooks.add<clEnqueueSVMMap>(map_shared);
  hooks.add<clEnqueueUnmapMemObject>([](auto queue, cl_mem memory, void* start, auto... events) {
    forget_map(start);
    return clEnqueueUnmapMemObject(queue, memory, start, events...);
  });
  hooks.add<clEnqueueSVMUnmap>([](auto queue, void* start, auto... events) {
    forget_map(start);
    return clEnqueueSVMUnmap(queue, start, events...);
  });
}

}  // namespace interposer
