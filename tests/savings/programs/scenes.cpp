// scenes NAME: one thing that the savings must do, or must leave as it is. It needs them forced on.
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <future>
#include <random>
#include <string>
#include <thread>

#include "meter.hpp"

namespace {

constexpr size_t bytes = 1 << 16;
constexpr cl_uint many_rounds = 3000;
cl_context context;
cl_command_queue queue;

cl_command_queue new_queue() {
  return clCreateCommandQueue(context, first_device(), CL_QUEUE_PROFILING_ENABLE, nullptr);
}

cl_mem new_buffer(size_t size = bytes) {
  cl_int code = 1;
  const cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size, nullptr, &code);
  OK(code);
  return buffer;
}

void fill(cl_mem buffer, unsigned char value, cl_command_queue on = queue,
          cl_event* event = nullptr) {
  OK(clEnqueueWriteBuffer(on, buffer, CL_TRUE, 0, bytes, Bytes(bytes, value).data(), 0, nullptr,
                          event));
}

Bytes contents(cl_mem buffer, cl_command_queue on = queue) {
  Bytes all(bytes, 99);
  OK(clEnqueueReadBuffer(on, buffer, CL_TRUE, 0, bytes, all.data(), 0, nullptr, nullptr));
  return all;
}

/// It has been released, and a long kernel still writes to it.
void free_a_busy_buffer(cl_command_queue on) {
  const cl_kernel kernel = clCreateKernel(stirring_program(context), "stir", nullptr);
  const cl_mem buffer = new_buffer();
  OK(stir(on, kernel, buffer, bytes, many_rounds, 0, nullptr, nullptr));
  OK(clReleaseMemObject(buffer));
}

void a_reused_buffer_is_cleared() {
  for (int queues = 1; queues <= 2; ++queues, new_queue()) {
    const cl_mem first = new_buffer();
    fill(first, 7);
    OK(clReleaseMemObject(first));
    OK(clFinish(queue));
    usleep(50'000);  // for the markers
    const size_t creations = meter.creations;
    const cl_mem second = new_buffer();
    REQUIRE(meter.creations == creations && contents(second) == Bytes(bytes, 0));
    REQUIRE(info<cl_uint>(clGetMemObjectInfo, second, CL_MEM_REFERENCE_COUNT) == 1);
    OK(clReleaseMemObject(second));
    REQUIRE(clReleaseMemObject(second) == CL_INVALID_MEM_OBJECT);
  }
}

void a_later_queue_waits_for_the_last_owner() {
  free_a_busy_buffer(queue);
  const cl_mem buffer = new_buffer();
  REQUIRE(meter.creations == 1);
  const cl_command_queue later = new_queue();
  fill(buffer, 2, later);
  OK(clFinish(queue));
  REQUIRE(contents(buffer, later) == Bytes(bytes, 2));
}

void a_released_queue_still_counts() {
  const cl_command_queue other = new_queue();
  const cl_kernel kernel = clCreateKernel(stirring_program(context), "stir", nullptr);
  const cl_mem old = new_buffer();
  cl_event stirred;
  OK(stir(other, kernel, old, bytes, many_rounds, 0, nullptr, &stirred));
  OK(clReleaseCommandQueue(other));
  OK(clReleaseMemObject(old));
  const cl_mem buffer = new_buffer();
  fill(buffer, 2);
  OK(clWaitForEvents(1, &stirred));
  REQUIRE(contents(buffer) == Bytes(bytes, 2));
}

void the_peak_is_never_exceeded() {
  std::mt19937 random(0);
  std::vector<std::pair<cl_mem, size_t>> held;
  size_t own = 0, peak = 0, requests = 0;
  for (int step = 0; step < 3000; ++step) {
    if (held.empty() || (held.size() < 8 && random() % 2)) {
      const size_t size = 1000 << random() % 5;
      peak = std::max(peak, own += size);
      held.emplace_back(new_buffer(size), size);
      ++requests;
    } else {
      std::swap(held[random() % held.size()], held.back());
      OK(clReleaseMemObject(held.back().first));
      own -= held.back().second;
      held.pop_back();
    }
    REQUIRE(meter.bytes <= peak);
  }
  REQUIRE(meter.creations < requests / 2);
}

void everything_is_given_back_in_a_shortage() {
  for (const bool is_late : {false, true}) {
    meter.limit = SIZE_MAX;
    const cl_mem earlier[] = {new_buffer(2 * bytes), new_buffer(2 * bytes), new_buffer(2 * bytes)};
    fill(earlier[0], 1);  // which pins memory
    for (const cl_mem each : earlier) OK(clReleaseMemObject(each));
    meter.limit = bytes;  // another process has taken the rest
    meter.allocates_late = is_late;
    const cl_mem buffer = new_buffer();
    fill(buffer, 3);
    REQUIRE(meter.bytes == bytes && contents(buffer) == Bytes(bytes, 3));
    OK(clReleaseMemObject(buffer));
  }
}

void nothing_of_ours_keeps_a_context() {
  const auto references = [] {
    return info<cl_uint>(clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT);
  };
  const cl_uint before = references();
  for (const bool asks : {true, false}) {
    const cl_mem buffer = new_buffer();
    fill(buffer, 1);
    OK(clReleaseMemObject(buffer));
    OK(clFinish(queue));
    REQUIRE(meter.bytes > bytes);
    for (int i = 0; asks && i < 5000 && references() != before; ++i)
      usleep(1000);  // drivers are late
    REQUIRE(!asks || references() == before);
  }
  OK(clReleaseContext(context));
  REQUIRE(meter.bytes > 0);  // the queue still leads to it
  OK(clReleaseCommandQueue(queue));
  REQUIRE(meter.bytes == 0);
}

void a_write_takes_what_an_earlier_read_brings() {
  const cl_kernel kernel = clCreateKernel(stirring_program(context), "stir", nullptr);
  const cl_mem from = new_buffer(), to = new_buffer();
  fill(from, 5);
  Bytes relayed(bytes, 0);
  OK(stir(queue, kernel, from, bytes, many_rounds, 0, nullptr, nullptr));
  OK(clEnqueueReadBuffer(queue, from, CL_FALSE, 0, bytes, relayed.data(), 0, nullptr, nullptr));
  OK(clEnqueueWriteBuffer(queue, to, CL_TRUE, 0, bytes, relayed.data(), 0, nullptr, nullptr));
  REQUIRE(relayed[0] != 0 && contents(to) == relayed);
}

void an_event_starts_with_the_first_piece() {
  cl_event first = nullptr, whole;
  meter.after_write = [&](size_t offset, cl_event* event) {
    if (offset == 0) OK(clRetainEvent(first = *event));
  };
  fill(new_buffer(), 1, queue, &whole);
  const auto time = [](cl_event event, cl_uint what) {
    return info<cl_ulong>(clGetEventProfilingInfo, event, what);
  };
  REQUIRE(meter.writes > 10 && first != whole);
  REQUIRE(info<cl_int>(clGetEventInfo, whole, CL_EVENT_COMMAND_EXECUTION_STATUS) == CL_COMPLETE);
  OK(clRetainEvent(whole));
  OK(clReleaseEvent(whole));
  REQUIRE(time(whole, CL_PROFILING_COMMAND_START) == time(first, CL_PROFILING_COMMAND_START));
  REQUIRE(time(whole, CL_PROFILING_COMMAND_END) > time(first, CL_PROFILING_COMMAND_END));
}

void a_failed_piece_is_made_up_for() {
  const cl_mem buffer = new_buffer();
  meter.failing_write = 7;
  fill(buffer, 4);
  REQUIRE(meter.writes == 8 && contents(buffer) == Bytes(bytes, 4));
}

void no_command_comes_between_pieces() {
  const cl_mem buffer = new_buffer(), copy = new_buffer();
  fill(buffer, 1);
  std::future<cl_int> copying;
  const auto enqueue_copy = [&] {
    return clEnqueueCopyBuffer(queue, buffer, copy, 0, 0, bytes, 0, nullptr, nullptr);
  };
  const std::thread::id own = std::this_thread::get_id();
  meter.after_write = [&](size_t offset, cl_event*) {
    if (std::this_thread::get_id() != own) return;
    if (offset == 0) copying = std::async(std::launch::async, enqueue_copy);
    usleep(2000);
  };
  fill(buffer, 2);
  OK(copying.get());
  REQUIRE(contents(copy) == Bytes(bytes, 2) && contents(buffer) == Bytes(bytes, 2));
}

void a_call_that_need_not_block_waits_for_no_user_event() {
  const cl_mem buffer = new_buffer();
  const Bytes data(bytes, 6);
  const cl_event gate = clCreateUserEvent(context, nullptr);
  OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr));
  OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, bytes, data.data(), 0, nullptr, nullptr));
  OK(clReleaseMemObject(new_buffer()));
  OK(clReleaseMemObject(new_buffer()));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  REQUIRE(contents(buffer) == data);
}

void a_callback_may_create_and_enqueue() {
  static std::atomic<cl_mem> created;
  static const Bytes data(bytes, 8);
  static const cl_command_queue other = new_queue();
  OK(clReleaseMemObject(new_buffer()));
  const auto callback = [](cl_event, cl_int, void*) {
    const cl_mem buffer = new_buffer();
    OK(clEnqueueWriteBuffer(other, buffer, CL_FALSE, 0, bytes, data.data(), 0, nullptr, nullptr));
    created = buffer;
  };
  cl_event event;
  OK(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event));
  OK(clSetEventCallback(event, CL_COMPLETE, callback, nullptr));
  OK(clFinish(queue));
  while (!created) usleep(1000);
  REQUIRE(meter.writes == 1 && contents(created, other) == data);
}

void memory_that_the_driver_has_pinned_is_left_to_it() {
  const cl_mem pinned = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, 2 * bytes, nullptr, nullptr);
  void* const mapped = clEnqueueMapBuffer(queue, pinned, CL_TRUE, CL_MAP_WRITE, 0, 2 * bytes, 0,
                                          nullptr, nullptr, nullptr);
  OK(clEnqueueWriteBuffer(queue, new_buffer(), CL_TRUE, 0, bytes, static_cast<char*>(mapped) + 64,
                          0, nullptr, nullptr));
  REQUIRE(meter.writes == 1);
}

/// With pieces of megabytes, the outer one is divided, and a read asks for its pages in blocks.
void large_transfers_arrive_whole() {
  std::mt19937 random(0);
  for (const size_t size : {size_t{1} << 20, (size_t{3} << 20) + 1, (size_t{11} << 20) - 77}) {
    Bytes data(size + 3);
    for (size_t i = 0; i < data.size(); i += 61) data[i] = random();
    const cl_mem buffer = new_buffer(size);
    OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, &data[3], 0, nullptr, nullptr));
    auto* const fresh = static_cast<unsigned char*>(
        mmap(nullptr, size + 10, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    fresh[4] = fresh[size + 5] = 9;
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, fresh + 5, 0, nullptr, nullptr));
    REQUIRE(!std::memcmp(&data[3], fresh + 5, size) && fresh[4] == 9 && fresh[size + 5] == 9);
  }
  REQUIRE(meter.writes >= 2 + 4 + 8);
}

size_t copying_threads() {
  size_t count = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::getline(std::ifstream(task.path() / "comm"), name);
    count += name == "tunesmith copy";
  }
  return count;
}

void one_core_gets_no_threads() {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
  fill(new_buffer(), 1);
  REQUIRE(meter.writes > 10 && copying_threads() == 0);
}

void a_child_needs_none_of_its_parents_threads() {
  const cl_mem buffer = new_buffer();
  fill(buffer, 1);
  OK(clReleaseMemObject(new_buffer()));
  OK(clFinish(queue));
  usleep(50'000);  // until the driver's threads hold no lock
  if (fork() == 0) {
    const size_t creations = meter.creations;
    OK(clReleaseMemObject(new_buffer()));
    OK(clRetainMemObject(buffer));
    _exit(meter.creations != creations + 1);
  }
  int status;
  REQUIRE(wait(&status) > 0 && status == 0 && contents(buffer) == Bytes(bytes, 1));
}

}  // namespace

int main(int, char** arguments) {
#define SCENE(name) \
  {                 \
    #name, name     \
  }
  const std::map<std::string, void (*)()> scenes = {
      SCENE(a_reused_buffer_is_cleared),
      SCENE(a_later_queue_waits_for_the_last_owner),
      SCENE(a_released_queue_still_counts),
      SCENE(the_peak_is_never_exceeded),
      SCENE(everything_is_given_back_in_a_shortage),
      SCENE(nothing_of_ours_keeps_a_context),
      SCENE(a_write_takes_what_an_earlier_read_brings),
      SCENE(an_event_starts_with_the_first_piece),
      SCENE(a_failed_piece_is_made_up_for),
      SCENE(no_command_comes_between_pieces),
      SCENE(a_call_that_need_not_block_waits_for_no_user_event),
      SCENE(a_callback_may_create_and_enqueue),
      SCENE(memory_that_the_driver_has_pinned_is_left_to_it),
      SCENE(large_transfers_arrive_whole),
      SCENE(one_core_gets_no_threads),
      SCENE(a_child_needs_none_of_its_parents_threads),
  };
  context = new_context();
  queue = new_queue();
  scenes.at(arguments[1])();
  _exit(0);  // some scenes leave commands that use their variables
}
