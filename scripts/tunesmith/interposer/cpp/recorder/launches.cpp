// Count and time every launch, and keep the first of each class whole.
#include <memory>
#include <vector>

#include "chain/hooks.hpp"
#include "tracking/kernels.hpp"
#include "tracking/launch_call.hpp"
#include "folder.hpp"
#include "history.hpp"
#include "pending.hpp"
#include "snapshot.hpp"

namespace interposer {

struct KernelNotes {
  KernelHistory& history;
};

namespace {

using tunesmith::EventHandle;

JsonObject launch_line(const KernelObject& kernel, const LaunchCall& call, std::size_t slot) {
  const auto listed = [&](Sizes extents) {
    return json_numbers(std::vector<size_t>(extents, extents + (extents ? call.dimensions : 0)));
  };
  return JsonObject()
      .text("line", "launch")
      .number("slot", slot)
      .text("program", kernel.build->key)
      .text("kernel", kernel.name)
      .json("grid", listed(call.global))
      .json("group", listed(call.local))
      .json("offset", listed(call.offset));
}

void save(JsonObject line, const Snapshot& snapshot, bool was_read, std::uint64_t limit,
          const RecordingFolder& folder) {
  std::vector<std::string> digests;
  const char* reason = was_read ? snapshot.obstacle : "an earlier command failed";
  if (!reason) reason = folder.store(snapshot.allocations, limit, digests);
  if (reason) return folder.append(line.text("reason", reason));
  std::size_t index = 0;
  folder.append(line.json("allocations", json_list(digests, [&](const std::string& name) {
                            const std::size_t size = snapshot.allocations[index++].size();
                            return JsonObject().number("size", size).text("contents", name).str();
                          })));
}

/// Logs the launch and reads its inputs. It returns an event for the launch to wait for, if any.
EventHandle keep_launch(const KernelObject& kernel, const LaunchCall& call,
                        const KernelHistory::Place& place, const RecordingFolder& folder) {
  JsonObject line = launch_line(kernel, call, *place.slot);
  std::shared_ptr<Snapshot> snapshot;
  try {
    snapshot = std::make_shared<Snapshot>(kernel);
  } catch (const tunesmith::Error&) {
    folder.append(line.json("arguments", "[]").text("reason", "the driver hid its arguments"));
    return {};
  }
  line.json("arguments", snapshot->arguments);
  const char* reason = kernel.doubt() ? kernel.doubt() : snapshot->obstacle;
  if (call.is_task) reason = "it is a task, which has no grid to tune";
  if (!reason && !place.deserves_snapshot) reason = "it had too many kinds of launch";
  if (!reason && snapshot->bytes() > place.limit) reason = RecordingFolder::past_limit;
  folder.append(
      JsonObject(line).text("reason", reason ? reason : "the program ended before it ran"));
  if (reason) return {};

  snapshot->start_reading(call.queue, call.wait_count, call.waits);
  if (snapshot->reads.empty()) {
    save(line, *snapshot, true, place.limit, folder);
    return {};
  }
  std::vector<cl_event> reads;
  for (const EventHandle& each : snapshot->reads) reads.push_back(each.get());
  cl_event marker = nullptr;
  clEnqueueMarkerWithWaitList(call.queue, static_cast<cl_uint>(reads.size()), reads.data(),
                              &marker);
  const EventHandle all_read = marker ? EventHandle(marker) : snapshot->reads.back();
  when_finished(call.queue, all_read,
                [line, snapshot, limit = place.limit, &folder](cl_event, bool was_read) {
                  save(line, *snapshot, was_read, limit, folder);
                });
  wait_if_safe(all_read.get());
  collect_finished();
  return snapshot->obstacle ? EventHandle() : all_read;
}

void add_time(Counters& counters, cl_event event) {
  cl_ulong start = 0, end = 0;
  clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr);
  clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr);
  if (end <= start) return;
  counters.nanoseconds += end - start;
  if (counters.timed++ == 0 || end - start < counters.quickest) counters.quickest = end - start;
}

cl_int record_launch(LaunchCall call) {
  KernelObject* const kernel = Kernels::instance().find(call.kernel);
  RecordingFolder* const folder = RecordingFolder::instance();
  if (!kernel || !folder || !call.is_well_formed()) return call.enqueue();
  {
    const std::lock_guard lock(kernel->launching);
    if (!kernel->notes) kernel->notes.reset(new KernelNotes{KernelHistory::of(*kernel, *folder)});
  }
  KernelHistory& history = kernel->notes->history;
  const KernelHistory::Place place = history.place(*kernel, call, *folder);
  if (!place.slot) return call.enqueue();

  const EventHandle all_read =
      place.is_first ? keep_launch(*kernel, call, place, *folder) : EventHandle();
  std::vector<cl_event> waits;
  if (all_read.get()) {  // the queue may be out of order
    waits.assign(call.waits, call.waits + call.wait_count);
    waits.push_back(all_read.get());
    call.waits = waits.data();
    ++call.wait_count;
  }
  cl_event own_event = nullptr;
  if (!call.event) call.event = &own_event;
  if (const cl_int code = call.enqueue(); code != CL_SUCCESS) {
    if (place.is_first) history.withdraw(place);
    return code;
  }

  const EventHandle event = own_event ? EventHandle(own_event) : EventHandle::share(*call.event);
  Counters& counters = folder->counters(*place.slot);
  ++counters.launches;
  history.note_changes(*kernel, call, *folder);
  when_finished(call.queue, event, [&counters](cl_event done, bool succeeded) {
    if (succeeded) add_time(counters, done);
  });
  if (place.is_first) wait_if_safe(event.get());  // so each class has a time, however the run ends
  collect_finished();
  return CL_SUCCESS;
}

cl_int enqueue_grid(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, Sizes offset,
                    Sizes global, Sizes local, cl_uint count, const cl_event* waits,
                    cl_event* event) {
  return record_launch({queue, kernel, dimensions, offset, global, local, count, waits, event});
}

cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* waits,
                    cl_event* event) {
  constexpr size_t one = 1;
  return record_launch({queue, kernel, 1, nullptr, &one, &one, count, waits, event, true});
}

}  // namespace

void record_launches(Hooks& hooks) {
  hooks.add<clEnqueueNDRangeKernel>(enqueue_grid);
  hooks.add<clEnqueueTask>(enqueue_task);
}

}  // namespace interposer
