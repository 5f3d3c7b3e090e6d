// random_calls FIRST_SEED SEEDS STEPS threads|turns
// Makes seeded random calls, and prints all that it can see. Each seed has three sequences, which
// run on threads or in turns. Two share a context, and for some seeds a queue.
#include <atomic>
#include <cstring>
#include <deque>
#include <future>
#include <random>
#include <string>
#include <string_view>

#include "device.hpp"

namespace {

struct Memory {
  cl_mem handle;
  size_t bytes;
  size_t extent[3] = {};    // of an image
  cl_event last = nullptr;  // each command waits for the one before
};

class Sequence {
 public:
  Sequence(unsigned seed, bool is_tame, cl_context context, cl_program program,
           cl_command_queue first)
      : random_(seed),
        is_tame_(is_tame),
        context_(context),
        kernel_(clCreateKernel(program, "stir", nullptr)),
        queues_{first} {}

  std::string run(int steps) {
    using Step = void (Sequence::*)(Memory&);
    const Step on_buffers[] = {&Sequence::transfer,
                               &Sequence::transfer,
                               &Sequence::rectangle,
                               &Sequence::rectangle,
                               &Sequence::launch,
                               &Sequence::replace,
                               &Sequence::replace,
                               &Sequence::replace,
                               &Sequence::transfer,
                               &Sequence::map,
                               &Sequence::query,
                               &Sequence::use_a_part,
                               &Sequence::watch_destruction,
                               &Sequence::hold_back};
    for (int i = 0; i < 5; ++i) buffers_.push_back(new_buffer());
    for (int i = 0; i < 3 && has_images_; ++i) images_.push_back(new_image(i));
    for (int step = 0; step < steps; ++step) {
      if (!is_tame_ && one_in(15)) change_queues();
      if (has_images_ && one_in(8)) pixels(images_[below(images_.size())]);
      (this->*on_buffers[below(std::size(on_buffers))])(buffers_[below(buffers_.size())]);
    }
    for (Memory& each : buffers_) {
      OK(clEnqueueReadBuffer(queue(), each.handle, CL_TRUE, 0, each.bytes, host(each.bytes), 1,
                             &each.last, nullptr));
    }
    for (auto* all : {&buffers_, &images_}) {
      for (Memory& each : *all) release(each);
    }
    OK(clWaitForEvents(events_.size(), events_.data()));
    for (const cl_event each : events_) describe(each);
    for (const cl_command_queue each : queues_) OK(clReleaseCommandQueue(each));
    OK(clReleaseKernel(kernel_));
    for (const Bytes& each : hosts_) note("host", digest(each.data(), each.size()));
    for (int i = 0; i < 5000 && watched_; ++i) usleep(1000);
    note("undestroyed", watched_);
    return transcript_;
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }
  bool one_in(size_t count) { return below(count) == 0; }
  cl_command_queue queue() { return queues_[below(queues_.size())]; }

  static long digest(const void* start, size_t bytes) {
    return std::hash<std::string_view>()({static_cast<const char*>(start), bytes});
  }

  void note(const char* what, long value) {
    transcript_ += what + (' ' + std::to_string(value)) + '\n';
  }

  /// It lives to the end, and has margins that no call may touch.
  unsigned char* host(size_t bytes) {
    Bytes& fresh = hosts_.emplace_back(bytes + 16);
    for (size_t i = 0; i + 4 <= fresh.size(); i += 4) {
      const cl_uint word = random_();
      std::memcpy(&fresh[i], &word, 4);
    }
    return fresh.data() + 1 + below(8);
  }

  /// `enqueue` takes a wait list and a place for the event.
  template <class Enqueue>
  void command(const char* name, Memory& memory, cl_bool is_blocking, Enqueue enqueue) {
    cl_event event = nullptr;
    const bool skips_event = is_tame_ && memory.last && one_in(2);
    const cl_uint count = memory.last && !(is_tame_ && one_in(2));
    const cl_int code =
        enqueue(count, count ? &memory.last : nullptr, skips_event ? nullptr : &event);
    note(name, code);
    if (code || skips_event) return;
    if (is_blocking) OK(clWaitForEvents(1, &event));
    events_.push_back(memory.last = event);
    OK(clFlush(info<cl_command_queue>(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE)));
  }

  void describe(cl_event event) {
    note("type", info<cl_uint>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE));
    cl_ulong times[4] = {};
    cl_int code = CL_SUCCESS;
    for (cl_uint i = 0; i < 4; ++i) {
      code = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED + i, 8, times + i, nullptr);
    }
    note("times", code);
    REQUIRE(code || (times[0] <= times[1] && times[2] <= times[3]));
    OK(clReleaseEvent(event));
  }

  Memory new_buffer() {
    constexpr size_t sizes[] = {100, 4096, 30001, 65536};
    constexpr cl_mem_flags rare[] = {0, CL_MEM_ALLOC_HOST_PTR,
                                     CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR};
    Memory it{nullptr, sizes[below(4)]};
    const bool copies = one_in(3);
    const cl_mem_flags flags =
        (one_in(6) ? rare[below(3)] : CL_MEM_READ_WRITE) | (copies ? CL_MEM_COPY_HOST_PTR : 0);
    unsigned char* const data = host(it.bytes);
    cl_int code = 1;
    if (one_in(10))
      clCreateBuffer(context_, flags, one_in(2) ? 0 : it.bytes, copies ? nullptr : data, &code);
    note("refused", code);
    it.handle = clCreateBuffer(context_, flags, it.bytes, copies ? data : nullptr, &code);
    OK(code);
    if (copies) std::memset(data, 0, it.bytes);
    command("first", it, false, [&](auto... events) {
      if (copies) return clEnqueueMarkerWithWaitList(queue(), events...);
      return clEnqueueWriteBuffer(queue(), it.handle, CL_FALSE, 0, it.bytes, data, events...);
    });
    return it;
  }

  Memory new_image(int kind) {
    constexpr cl_uint types[] = {CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D,
                                 CL_MEM_OBJECT_IMAGE2D_ARRAY};
    Memory it{nullptr, 0, {1 + below(400), 1 + below(20), kind ? 2 + below(4) : 1}};
    const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc shape{};
    shape.image_type = types[kind];
    shape.image_width = it.extent[0];
    shape.image_height = it.extent[1];
    (kind == 1 ? shape.image_depth : shape.image_array_size) = kind ? it.extent[2] : 0;
    cl_int code;
    it.handle = clCreateImage(context_, CL_MEM_COPY_HOST_PTR, &format, &shape,
                              host(4 * it.extent[0] * it.extent[1] * it.extent[2]), &code);
    OK(code);
    return it;
  }

  void release(Memory& it) { note("release", clReleaseMemObject(it.handle)); }

  void replace(Memory& it) {
    if (one_in(2)) launch(it);
    release(it);
    it = new_buffer();
  }

  void launch(Memory& it) {
    const cl_uint rounds = one_in(4) ? 100 : 1;
    command("launch", it, false, [&](auto... events) {
      return stir(queue(), kernel_, it.handle, it.bytes, rounds, events...);
    });
  }

  void transfer(Memory& it) {
    const size_t offset = one_in(2) ? 0 : below(it.bytes);
    const size_t bytes =
        it.bytes - offset + one_in(10) - (one_in(2) ? below(it.bytes - offset) : 0);
    const cl_bool blocks = !one_in(3), reads = one_in(2);
    unsigned char* const data = host(bytes);
    command("transfer", it, blocks, [&](auto... events) {
      const cl_int code =
          reads ? clEnqueueReadBuffer(queue(), it.handle, blocks, offset, bytes, data, events...)
                : clEnqueueWriteBuffer(queue(), it.handle, blocks, offset, bytes, data, events...);
      if (blocks) note("at once", digest(data, bytes));
      if (blocks) std::memset(data, 0, bytes);
      return code;
    });
  }

  void rectangle(Memory& it) {
    const size_t region[] = {1 + below(one_in(3) ? 2000 : 100), 1 + below(12), 1 + below(5)};
    const bool is_packed = one_in(3);
    size_t origins[2][3] = {}, rows[2] = {}, slices[2] = {};
    for (int side = 0; side < 2 && !is_packed; ++side) {
      for (size_t& each : origins[side]) each = below(3);
      rows[side] = one_in(3) ? 0 : region[0] + below(9) - one_in(10);
      slices[side] =
          one_in(3) ? 0
                    : (rows[side] ? rows[side] : region[0]) * (region[1] + below(3)) + one_in(15);
    }
    // Intel's runtime does not check a rectangle's bounds.
    if ((region[0] + 12) * (region[1] + 5) * (region[2] + 3) > it.bytes) return;
    unsigned char* const data = host((region[0] + 12) * (region[1] + 5) * (region[2] + 3));
    const cl_bool blocks = !one_in(3), reads = one_in(2);
    command("rectangle", it, blocks, [&](auto... events) {
      const auto call = [&](auto function) {
        return function(queue(), it.handle, blocks, origins[0], origins[1], region, rows[0],
                        slices[0], rows[1], slices[1], data, events...);
      };
      return reads ? call(clEnqueueReadBufferRect) : call(clEnqueueWriteBufferRect);
    });
  }

  void pixels(Memory& it) {
    size_t origin[3], region[3];
    for (int axis = 0; axis < 3; ++axis) {
      origin[axis] = one_in(2) ? 0 : below(it.extent[axis]);
      region[axis] = it.extent[axis] - origin[axis];
      region[axis] += axis == 0 && one_in(10) ? 1 : -below(region[axis]);
    }
    const size_t row = one_in(2) ? 0 : 4 * (region[0] + below(5));
    const size_t slice = it.extent[2] == 1 || !row ? 0 : row * (region[1] + below(3));
    unsigned char* const data = host(4 * (region[0] + 5) * (region[1] + 3) * region[2]);
    const cl_bool blocks = !one_in(3), reads = one_in(2);
    command("pixels", it, blocks, [&](auto... events) {
      const auto call = [&](auto function) {
        return function(queue(), it.handle, blocks, origin, region, row, slice, data, events...);
      };
      return reads ? call(clEnqueueReadImage) : call(clEnqueueWriteImage);
    });
  }

  void map(Memory& it) {
    void* mapped = nullptr;
    command("map", it, true, [&](auto... events) {
      cl_int code;
      mapped = clEnqueueMapBuffer(queue(), it.handle, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                  it.bytes, events..., &code);
      return code;
    });
    note("mapped", digest(mapped, it.bytes));
    std::memset(mapped, below(256), it.bytes / 2);
    command("unmap", it, false, [&](auto... events) {
      return clEnqueueUnmapMemObject(queue(), it.handle, mapped, events...);
    });
  }

  void query(Memory& it) {
    note("flags", info<cl_mem_flags>(clGetMemObjectInfo, it.handle, CL_MEM_FLAGS));
    note("size", info<size_t>(clGetMemObjectInfo, it.handle, CL_MEM_SIZE));
    REQUIRE(info<cl_context>(clGetMemObjectInfo, it.handle, CL_MEM_CONTEXT) == context_);
    REQUIRE(!info<void*>(clGetMemObjectInfo, it.handle, CL_MEM_HOST_PTR));
    note("retain", clRetainMemObject(it.handle));
    release(it);
  }

  /// The sub-buffer outlives the program's reference to its parent.
  void use_a_part(Memory& it) {
    if (it.bytes < 8192 || !one_in(3)) return;
    const cl_buffer_region region{4096, it.bytes - 4096};
    Memory part{clCreateSubBuffer(it.handle, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr),
                region.size,
                {},
                it.last};
    release(it);
    it = new_buffer();
    query(part);
    transfer(part);
    launch(part);
    transfer(part);
    release(part);
  }

  void watch_destruction(Memory& it) {
    if (!one_in(3)) return;
    ++watched_;
    const auto count = [](cl_mem, void* watched) { --*static_cast<std::atomic<int>*>(watched); };
    OK(clSetMemObjectDestructorCallback(it.handle, count, &watched_));
  }

  /// Frees a buffer whose commands wait for a user event, while a new one is used elsewhere.
  void hold_back(Memory& it) {
    if (is_tame_) return;
    const cl_event gate = clCreateUserEvent(context_, nullptr), waits[] = {gate, it.last};
    const cl_command_queue blocked = clCreateCommandQueue(context_, first_device(), 0, nullptr);
    OK(stir(blocked, kernel_, it.handle, it.bytes, 1, 2, waits, nullptr));
    cl_event read;
    OK(clEnqueueReadBuffer(blocked, it.handle, CL_FALSE, 0, it.bytes, host(it.bytes), 0, nullptr,
                           &read));
    const bool frees_early = !std::getenv("RELEASES_WAIT");  // as on NVIDIA's driver
    if (frees_early) release(it);
    Memory fresh = new_buffer();
    if (frees_early) transfer(fresh);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clReleaseCommandQueue(blocked));
    OK(clReleaseEvent(gate));
    if (!frees_early) release(it);
    events_.push_back(read);
    it = fresh;
  }

  void change_queues() {
    if (queues_.size() > 2) {
      OK(clReleaseCommandQueue(queues_.front()));
      queues_.erase(queues_.begin());
    }
    const auto offered =
        info<cl_ulong>(clGetDeviceInfo, first_device(), CL_DEVICE_QUEUE_PROPERTIES);
    queues_.push_back(clCreateCommandQueue(context_, first_device(), below(4) & offered, nullptr));
  }

  std::mt19937 random_;
  const bool is_tame_;  // one queue, and no user events
  const bool has_images_ = info<cl_bool>(clGetDeviceInfo, first_device(), CL_DEVICE_IMAGE_SUPPORT);
  const cl_context context_;
  const cl_kernel kernel_;
  std::vector<cl_command_queue> queues_;
  std::vector<Memory> buffers_, images_;
  std::vector<cl_event> events_;
  std::deque<Bytes> hosts_;
  std::atomic<int> watched_{0};
  std::string transcript_;
};

}  // namespace

int main(int, char** arguments) {
  const int first = std::atoi(arguments[1]), seeds = std::atoi(arguments[2]),
            steps = std::atoi(arguments[3]);
  const auto manner =
      arguments[4] == std::string("threads") ? std::launch::async : std::launch::deferred;
  const cl_context contexts[] = {new_context(), new_context()};
  const cl_program programs[] = {stirring_program(contexts[0]), stirring_program(contexts[1])};
  for (int seed = first; seed < first + seeds; ++seed) {
    // The second context never has a second queue or a user event.
    const bool is_tame[] = {seed % 2 == 0, seed % 2 == 0, true};
    const cl_ulong profiling = seed % 3 ? CL_QUEUE_PROFILING_ENABLE : 0;
    cl_command_queue queues[3];
    std::vector<std::future<std::string>> transcripts;
    for (int i = 0; i < 3; ++i) {
      const bool shares_queue = i == 1 && seed % 4 < 2;
      queues[i] = shares_queue
                      ? queues[0]
                      : clCreateCommandQueue(contexts[i / 2], first_device(), profiling, nullptr);
      if (shares_queue) OK(clRetainCommandQueue(queues[i]));
    }
    for (int i = 0; i < 3; ++i) {
      transcripts.push_back(std::async(manner, [&, i] {
        return Sequence(3 * seed + i, is_tame[i], contexts[i / 2], programs[i / 2], queues[i])
            .run(steps);
      }));
    }
    for (auto& each : transcripts) std::printf("seed %d\n%s", seed, each.get().c_str());
  }
}
