// Count and time every launch, and keep the samples whole.
#include <memory>
#include <vector>

#include "folder.hpp"
#include "history.hpp"
#include "observer/clock.hpp"
#include "observer/launch_hooks.hpp"
#include "observer/pending.hpp"
#include "observer/waiting.hpp"
#include "snapshot.hpp"
#include "tracking/kernels.hpp"

namespace interposer {

struct KernelNotes {
  KernelHistory& history;
};

namespace {

using tunesmith::EventHandle;

std::string device_name(cl_command_queue queue) {
  using namespace tunesmith::detail;
  const auto device = info<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  return info_text(clGetDeviceInfo, device, CL_DEVICE_NAME);
}

JsonObject launch_line(const KernelObject& kernel, const LaunchCall& call,
                       const KernelHistory::Place& place, std::uint64_t serial) {
  const auto listed = [&](Sizes extents) {
    return json_numbers(std::vector<size_t>(extents, extents + (extents ? call.dimensions : 0)));
  };
  return JsonObject()
      .text("line", "launch")
      .number("slot", place.launch_class->slot)
      .number("serial", serial)
      .number("ordinal", place.ordinal)
      .text("family", place.launch_class->family)
      .number("has_exact_scalars", place.launch_class->has_exact_scalars)
      .number("is_chosen", kernel.notes->history.is_chosen)
      .text("program", kernel.build->key)
      .text("kernel", kernel.name)
      .json("grid", listed(call.global))
      .json("group", listed(call.local))
      .json("offset", listed(call.offset));
}

void save(JsonObject line, const Snapshot& snapshot, bool was_read,
          const KernelHistory::Place& place, const RecordingFolder& folder) {
  std::vector<std::string> digests;
  const char* reason = was_read ? snapshot.obstacle : "an earlier command failed";
  if (!reason) reason = folder.store(snapshot.allocations, place.limit, digests);
  if (reason) return folder.files.append(line.text("reason", reason));
  const unsigned variety = snapshot.variety();
  if (variety) place.launch_class->has_varied_data = true;
  std::size_t index = 0;
  const std::string allocations = json_list(digests, [&](const std::string& name) {
    const std::size_t size = snapshot.allocations[index++].size();
    return JsonObject().number("size", size).text("contents", name).str();
  });
  folder.files.append(line.json("allocations", allocations).number("variety", variety));
}

const char* reason_not_to_read(const KernelObject& kernel, const LaunchCall& call,
                               const KernelHistory::Place& place, const Snapshot& snapshot) {
  if (!kernel.notes->history.is_chosen) return "--kernel does not name it";
  if (call.is_task) return "it is a task, which has no grid to tune";
  if (kernel.doubt()) return kernel.doubt();
  if (snapshot.obstacle) return snapshot.obstacle;
  if (!place.is_chosen) return "it had no launch in the range of --launches";
  if (!place.is_sample) return "it had too many kinds of launch";
  return snapshot.bytes() > place.limit ? RecordingFolder::past_limit : nullptr;
}

/// That time is the program's, which would have waited for these commands later.
void wait_for_earlier_commands(const LaunchCall& call) {
  cl_event marker = nullptr;
  if (!is_safe_to_wait()) return;
  if (clEnqueueMarkerWithWaitList(call.queue, call.wait_count, call.waits, &marker)) return;
  TimedCall::note_wait();
  wait_if_safe(call.queue, EventHandle(marker).get());
}

/// Logs the launch and reads its inputs. It returns an event for the launch to wait for, if any.
EventHandle keep_launch(JsonObject line, const KernelObject& kernel, const LaunchCall& call,
                        const KernelHistory::Place& place, const RecordingFolder& folder) {
  std::shared_ptr<Snapshot> snapshot;
  try {
    snapshot = std::make_shared<Snapshot>(kernel);
    line.text("device", device_name(call.queue));
  } catch (const tunesmith::Error&) {
    folder.files.append(
        line.json("arguments", "[]").text("reason", "the driver hid its arguments"));
    return {};
  }
  line.json("arguments", snapshot->arguments);
  const char* const reason = reason_not_to_read(kernel, call, place, *snapshot);
  constexpr const char* unfinished =
      "the program ended before it ran, or the log met a full disk or a limit (ulimit -f)";
  folder.files.append(JsonObject(line).text("reason", reason ? reason : unfinished));
  if (reason) return {};

  wait_for_earlier_commands(call);
  const OwnCost ours;
  if (!place.is_first_sample) kernel.notes->history.charge_later_sample(snapshot->bytes());
  snapshot->start_reading(call.queue, call.wait_count, call.waits);
  if (snapshot->reads.empty()) {
    save(line, *snapshot, true, place, folder);
    return {};
  }
  std::vector<cl_event> reads;
  for (const EventHandle& each : snapshot->reads) reads.push_back(each.get());
  cl_event marker = nullptr;
  clEnqueueMarkerWithWaitList(call.queue, static_cast<cl_uint>(reads.size()), reads.data(),
                              &marker);
  const EventHandle all_read = marker ? EventHandle(marker) : snapshot->reads.back();
  const bool is_whole = !snapshot->obstacle;
  when_finished(call.queue, all_read,
                [line, taken = std::move(snapshot), place, &folder](cl_event, bool was_read) {
                  save(line, *taken, was_read, place, folder);
                });
  wait_if_safe(call.queue, all_read.get());
  collect_finished();
  return is_whole ? all_read : EventHandle();
}

KernelHistory& history_of(KernelObject& kernel, const RecordingFolder& folder) {
  const std::lock_guard lock(kernel.launching);
  if (!kernel.notes) kernel.notes.reset(new KernelNotes{KernelHistory::of(kernel, folder)});
  return kernel.notes->history;
}

cl_int record_launch(LaunchCall call) {
  static std::atomic<std::uint64_t> serials{0};
  KernelObject* const kernel = Kernels::instance().find(call.kernel);
  std::optional<OwnCost> ours(std::in_place);
  RecordingFolder* const folder = RecordingFolder::instance();
  KernelHistory::Place place;
  if (kernel && folder && call.is_well_formed()) {
    place = history_of(*kernel, *folder).place(*kernel, call, *folder);
  }
  ours.reset();
  if (!place.launch_class) return call.enqueue();

  const std::uint64_t serial = place.is_first || place.is_sample ? ++serials : 0;
  const EventHandle all_read =
      serial ? keep_launch(launch_line(*kernel, call, place, serial), *kernel, call, place, *folder)
             : EventHandle();
  std::vector<cl_event> waits;
  if (all_read.get()) {  // the queue may be out of order
    waits.assign(call.waits, call.waits + call.wait_count);
    waits.push_back(all_read.get());
    call.waits = waits.data();
    ++call.wait_count;
  }
  cl_event own_event = nullptr;
  if (!call.event) call.event = &own_event;
  KernelHistory& history = kernel->notes->history;
  if (const cl_int code = call.enqueue(); code != CL_SUCCESS) {
    history.withdraw(place);
    if (serial) folder->files.append(JsonObject().text("line", "refused").number("serial", serial));
    return code;
  }

  ours.emplace();
  const EventHandle event = own_event ? EventHandle(own_event) : EventHandle::share(*call.event);
  Counters& counters = folder->files.counters(place.launch_class->slot);
  ++counters.launches;
  history.note_changes(*kernel, call, *folder);
  when_finished(call.queue, event, [&counters, serial, folder](cl_event done, bool succeeded) {
    const cl_ulong duration = succeeded ? duration_of(done) : 0;
    if (duration) counters.add_time(duration);
    if (!duration || !serial) return;
    folder->files.append(JsonObject()
                             .text("line", "timed")
                             .number("serial", serial)
                             .number("nanoseconds", duration));
  });
  return CL_SUCCESS;
}

}  // namespace

void record_launches(Hooks& hooks) { hook_launches<record_launch>(hooks); }

}  // namespace interposer
