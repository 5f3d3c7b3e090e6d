#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "outputs.hpp"
#include "recognition.hpp"
#include "work_groups.hpp"

namespace tunesmith {

/// The rest of what clEnqueueNDRangeKernel takes.
struct LaunchOptions {
  std::vector<std::size_t> offset;
  std::vector<std::size_t> local;  // only for a kernel whose results depend on it
  std::vector<cl_event> wait_for;
  cl_event* event = nullptr;
};

namespace detail {

/// Launches and tunes the user's own kernel objects.
class OwnKernels {
 public:
  explicit OwnKernels(Session& session) : session_(session) {}

  Launch launch(cl_kernel kernel, List<std::size_t> global, List<Value> arguments,
                const LaunchOptions& options) {
    const std::shared_ptr<Recognised> it = recognise(kernel);
    const Launch plain = untuned(*it, global, options);
    const bool is_open = !obstacle(plain, arguments);
    if (session_.options.tune_new_kernels && is_open && options.wait_for.empty() &&
        !from_table(*it, plain)) {
      const std::lock_guard<std::mutex> alone(session_.tuning);
      if (!from_table(*it, plain)) compete(kernel, *it, plain, arguments);
    }
    const std::lock_guard<std::mutex> lock(mutex_);  // a kernel object holds its arguments
    bind(kernel, arguments);
    Recognised::Form form = best_form(kernel, *it, plain, arguments, is_open);
    if (form.kernel != kernel) bind(form.kernel, arguments);
    const List<cl_event> wait_for = options.wait_for;
    cl_int code = enqueue(session_.queue.get(), form.kernel, form.launch, wait_for, options.event);
    if (blames_work_group(code)) {
      code = enqueue(session_.queue.get(), kernel, form.launch = plain, wait_for, options.event);
    }
    check(code, "clEnqueueNDRangeKernel");
    return form.launch;
  }

  Launch tune(cl_kernel kernel, List<std::size_t> global, List<Value> arguments) {
    const std::shared_ptr<Recognised> it = recognise(kernel);
    const Launch plain = untuned(*it, global, {});
    if (const char* why = obstacle(plain, arguments)) {
      throw Error(it->name + ": its work-group size cannot be tuned, since " + why);
    }
    const std::lock_guard<std::mutex> alone(session_.tuning);
    return compete(kernel, *it, plain, arguments);
  }

  void reset() {
    const std::lock_guard<std::mutex> lock(mutex_);
    known_.clear();
  }

 private:
  static constexpr std::size_t most_known = 1024;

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

  /// With the caller's work-group size, or that which the source requires, or else the driver's.
  static Launch untuned(const Recognised& it, List<std::size_t> global,
                        const LaunchOptions& options) {
    if (global.empty() || global.size() > 3) throw Error("give a global size of 1 to 3 dimensions");
    for (std::size_t length : {options.offset.size(), options.local.size()}) {
      if (length && length != global.size()) {
        throw Error("give `offset` and `local` as many dimensions as the global size has");
      }
    }
    for (std::size_t extent : global) {
      if (extent == 0 || std::uint64_t{extent} >= limit)
        throw Error(to_string(Refusal::size_range));
    }
    Launch launch{"", static_cast<std::uint32_t>(global.size()), {1, 1, 1}, {1, 1, 1}};
    std::copy(global.begin(), global.end(), launch.global);
    std::copy(options.offset.begin(), options.offset.end(), launch.offset);
    std::copy(options.local.begin(), options.local.end(), launch.local);
    if (options.local.empty()) std::copy(it.required.begin(), it.required.end(), launch.local);
    return launch;
  }

  /// Each one retains its kernel object, which keeps its address from passing to another.
  std::shared_ptr<Recognised> recognise(cl_kernel kernel) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (const auto found = known_.find(kernel); found != known_.end()) return found->second;
    if (known_.size() >= most_known) known_.clear();
    return known_.emplace(kernel, std::make_shared<Recognised>(session_, kernel)).first->second;
  }

  std::optional<Launch> from_table(const Recognised& it, const Launch& plain) const {
    const auto local = session_.table.work_group(work_group_id(it.name, plain));
    return local ? with_work_group(plain, *local, it.limits) : std::nullopt;
  }

  /// A rewritten kernel gains more than a work-group size that was tuned here.
  Recognised::Form best_form(cl_kernel kernel, Recognised& it, const Launch& plain,
                             List<Value> arguments, bool is_open) const {
    const std::optional<Recognised::Form> recorded = it.as_recorded(plain, arguments);
    if (recorded && recorded->kernel != kernel) return *recorded;
    std::optional<Launch> launch = is_open ? from_table(it, plain) : std::nullopt;
    if (!launch && recorded) return *recorded;
    if (!launch && is_open) launch = it.as_its_namesake(plain, arguments);
    return {kernel, launch.value_or(plain)};
  }

  Launch compete(cl_kernel kernel, const Recognised& it, const Launch& plain,
                 List<Value> arguments) {
    // An argument that was set earlier could be a buffer, which the contest would overwrite.
    if (arguments.size() != it.argument_count) {
      throw Error(it.name + ": tuning needs every one of its arguments");
    }
    const OutputFinder outputs(it.source);
    std::vector<Operand> operands;
    for (const Value& value : arguments) {
      operands.push_back({value, Scalar::other, outputs.only_stores(it.name, operands.size())});
    }
    const std::vector<Launch> launches = work_group_candidates(plain, it.limits);
    const auto run = [&](std::size_t each, cl_command_queue queue, List<Value> values, cl_event*,
                         cl_event* last) {
      const std::lock_guard<std::mutex> lock(mutex_);
      bind(kernel, values);
      const cl_int code = enqueue(queue, kernel, launches[each], {}, last);
      bind(kernel, arguments);  // the copies will not last
      check(code, "clEnqueueNDRangeKernel");
    };
    const Contest::Result result = session_.start_contest(std::move(operands), {}, run)
                                       .run(launches.size(), 0, session_.options.budget);
    const Launch& best = launches[result.candidate];
    session_.table.set_work_group(work_group_id(it.name, plain),
                                  {best.local[0], best.local[1], best.local[2]});
    return best;
  }

  Session& session_;
  std::mutex mutex_;
  std::map<cl_kernel, std::shared_ptr<Recognised>> known_;
};

}  // namespace detail

}  // namespace tunesmith
