#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "contest.hpp"
#include "description.hpp"
#include "programs.hpp"
#include "table.hpp"

namespace tunesmith {

struct RuntimeOptions {
  std::shared_ptr<ProgramCache> programs;  // to share one, or to keep binaries on disk
  Defines defines;                         // for every program that the runtime builds
  std::optional<Description> pose_as;      // for the lookup, in place of the real device
  bool tune_new_kernels = false;           // tune at the first launch of each kernel and size
  Budget budget;
};

namespace detail {

/// What the parts of a Runtime share.
struct Session {
  Session(cl_context its_context, cl_device_id its_id, cl_command_queue its_queue,
          RuntimeOptions its_options)
      : context(ContextHandle::share(its_context)),
        id(its_id),
        queue(QueueHandle::share(its_queue)),
        in_order(!(info<cl_command_queue_properties>(clGetCommandQueueInfo, its_queue,
                                                     CL_QUEUE_PROPERTIES) &
                   CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)),
        options(std::move(its_options)),
        programs(options.programs ? options.programs : std::make_shared<ProgramCache>()),
        description(describe(id)),
        device(options.pose_as.value_or(description).device()) {}

  /// The user's earlier commands must have produced the arguments before they are copied.
  Contest start_contest(std::vector<Operand> operands, const Checking& checking,
                        Contest::Enqueue enqueue) const {
    check(clFinish(queue.get()), "clFinish");
    return Contest(context.get(), id, std::move(operands), checking, std::move(enqueue));
  }

  /// NVIDIA's driver launches larger work-groups than it states for a kernel. There a measurement
  /// on this device overrules the stated limit.
  bool is_proven(const Choice& choice) const {
    const std::string& vendor = options.pose_as ? options.pose_as->vendor : description.vendor;
    return choice.level == Level::device && vendor == "NVIDIA";
  }

  const ContextHandle context;
  const cl_device_id id;
  const QueueHandle queue;
  const bool in_order;
  const RuntimeOptions options;
  const std::shared_ptr<ProgramCache> programs;
  const Description description;
  const Device device;
  TuningTable table;
  std::mutex tuning;  // one contest at a time, or they would disturb each other's times
};

}  // namespace detail

}  // namespace tunesmith
