#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "session.hpp"
#include "values.hpp"
#include "work_groups.hpp"

namespace tunesmith {

namespace detail {

/// Launches and tunes the user's own kernel objects, of which only the work-group size is open.
class OwnKernels {
 public:
  explicit OwnKernels(Session& session) : session_(session) {}

  Launch launch(cl_kernel kernel, List<std::size_t> global, List<Value> arguments,
                cl_event* event) {
    Launch plain = untuned(kernel, global);
    std::optional<Launch> tuned = from_table(kernel, plain);
    if (!tuned && session_.options.tune_new_kernels && !obstacle(plain, arguments)) {
      const std::lock_guard<std::mutex> alone(session_.tuning);
      tuned = from_table(kernel, plain);
      if (!tuned) tuned = compete(kernel, plain, arguments);
    }
    const Launch& chosen = tuned && !obstacle(plain, arguments) ? *tuned : plain;
    run(session_.queue.get(), kernel, chosen, arguments, event);
    return chosen;
  }

  Launch tune(cl_kernel kernel, List<std::size_t> global, List<Value> arguments) {
    const Launch plain = untuned(kernel, global);
    if (const char* why = obstacle(plain, arguments)) {
      throw Error(name(kernel) + ": its work-group size cannot be tuned, since " + why);
    }
    const std::lock_guard<std::mutex> alone(session_.tuning);
    return compete(kernel, plain, arguments);
  }

 private:
  static std::string name(cl_kernel kernel) {
    return info_text(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
  }

  static const char* obstacle(const Launch& plain, List<Value> arguments) {
    for (const Value& value : arguments) {
      if (value.kind() == Value::Kind::local) return "it takes a __local array";
    }
    return plain.local[0] ? "its source requires one" : nullptr;
  }

  static void bind(cl_kernel kernel, List<Value> arguments) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const cl_int code = arguments[i].bind(kernel, i);
      if (code != CL_SUCCESS) check(code, "setting argument " + std::to_string(i));
    }
  }

  /// With the work-group size that the source requires, or else the driver's.
  Launch untuned(cl_kernel kernel, List<std::size_t> global) const {
    if (global.empty() || global.size() > 3) throw Error("give a global size of 1 to 3 dimensions");
    Launch launch{"", static_cast<std::uint32_t>(global.size()), {1, 1, 1}, {}};
    std::copy(global.begin(), global.end(), launch.global);
    for (std::size_t extent : global) {
      if (extent == 0 || std::uint64_t{extent} >= limit)
        throw Error(to_string(Refusal::size_range));
    }
    check(clGetKernelWorkGroupInfo(kernel, session_.id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                   sizeof launch.local, launch.local, nullptr),
          "clGetKernelWorkGroupInfo");
    return launch;
  }

  Limits limits(cl_kernel kernel) const {
    Limits own = session_.description.limits;
    own.work_group_size =
        info<std::size_t>(clGetKernelWorkGroupInfo, kernel, session_.id, CL_KERNEL_WORK_GROUP_SIZE);
    return own;
  }

  std::optional<Launch> from_table(cl_kernel kernel, const Launch& plain) const {
    const auto local = session_.table.work_group(work_group_id(name(kernel), plain));
    return local ? with_work_group(plain, *local, limits(kernel)) : std::nullopt;
  }

  void run(cl_command_queue queue, cl_kernel kernel, const Launch& launch, List<Value> arguments,
           cl_event* event) {
    const std::lock_guard<std::mutex> lock(mutex_);  // a kernel object holds its arguments
    bind(kernel, arguments);
    enqueue(queue, kernel, launch, event);
  }

  Launch compete(cl_kernel kernel, const Launch& plain, List<Value> arguments) {
    // An argument that was set earlier could be a buffer, which the contest would overwrite.
    if (arguments.size() != info<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS)) {
      throw Error(name(kernel) + ": tuning needs every one of its arguments");
    }
    Contest contest = session_.start_contest();
    std::vector<Value> stand_ins;
    for (const Value& value : arguments)
      stand_ins.push_back(contest.stand_in(value, Scalar::other));
    const std::vector<Launch> launches = work_group_candidates(plain, limits(kernel));
    const Contest::Result result =
        contest.run(launches.size(), session_.options.budget,
                    [&](std::size_t each, cl_command_queue queue, cl_event*, cl_event* last) {
                      run(queue, kernel, launches[each], stand_ins, last);
                    });
    const Launch& best = launches[result.candidate];
    session_.table.set_work_group(work_group_id(name(kernel), plain),
                                  {best.local[0], best.local[1], best.local[2]});
    const std::lock_guard<std::mutex> lock(mutex_);
    bind(kernel, arguments);  // the copies are about to be released
    return best;
  }

  Session& session_;
  std::mutex mutex_;
};

}  // namespace detail

}  // namespace tunesmith
