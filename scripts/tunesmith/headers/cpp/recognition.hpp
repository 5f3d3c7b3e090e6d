#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "program_text.hpp"
#include "session.hpp"
#include "tuning.hpp"
#include "values.hpp"

namespace tunesmith {

namespace detail {

/// What the headers know of one of the user's own kernel objects.
class Recognised {
 public:
  /// A launch, and the kernel object to make it with.
  struct Form {
    cl_kernel kernel;
    Launch launch;
  };

  Recognised(Session& session, cl_kernel own)
      : name(info_text(clGetKernelInfo, own, CL_KERNEL_FUNCTION_NAME)),
        argument_count(info<cl_uint>(clGetKernelInfo, own, CL_KERNEL_NUM_ARGS)),
        required(info<TuningTable::WorkGroup>(clGetKernelWorkGroupInfo, own, session.id,
                                              CL_KERNEL_COMPILE_WORK_GROUP_SIZE)),
        limits(session.description.limits),
        session_(session) {
    const Built& itself = built_[{}] = with_limit(KernelHandle::share(own));
    limits.work_group_size = itself.most_items;
    std::string options;
    std::tie(source, options) = session.programs->origin(
        info<cl_program>(clGetKernelInfo, own, CL_KERNEL_PROGRAM), session.id);
    if (!all_recordings.empty()) {
      const ProgramText text = program_text(source, options);
      if (!text.doubt) recordings_ = find_recorded(text.key(), name);
    }
    namesake_.kernel = find_namesake();
  }

  const std::string name;
  const std::size_t argument_count;
  const TuningTable::WorkGroup required;  // by its source; all 0 if it requires none
  Limits limits;
  std::string source;  // empty if it was made from a binary of the user's own

  /// What tuning a recording of this very program has found.
  std::optional<Form> as_recorded(const Launch& asked, List<Value> arguments) {
    if (recordings_.empty() || argument_count > max_arguments) return std::nullopt;
    const bool has_all = arguments.size() == argument_count;
    Passed passed[max_arguments];
    for (std::size_t i = 0; i < argument_count; ++i) {
      passed[i] = has_all ? arguments[i].passed() : Passed{nullptr, 0, Extent::unknown()};
    }
    const Choice choice =
        lookup_if(recordings_, session_.device, request(asked, passed), [&](const Choice& each) {
          return each.level <= Level::architecture && (has_all || each.program == 0) &&
                 allows(built(each), each);
        });
    if (!choice) return std::nullopt;
    return Form{built(choice).kernel.get(), choice.launch_list[0]};
  }

  /// With the work-group size that was tuned for a kernel of its name.
  std::optional<Launch> as_its_namesake(Launch asked, List<Value> arguments) {
    if (!namesake_.kernel) return std::nullopt;
    Passed passed[max_arguments];
    for (std::size_t i = 0; i < arguments.size() && i < argument_count; ++i) {
      if (!arguments[i].memory()) passed[i] = arguments[i].passed();
    }
    const Choice choice = lookup_if(
        {&namesake_, 1}, session_.device, request(asked, passed), [&](const Choice& each) {
          const std::size_t* global = each.launch_list[0].global;
          return each.serves_any_launch() && std::equal(global, global + 3, asked.global) &&
                 allows(built_[{}], each);
        });
    if (!choice) return std::nullopt;
    std::copy(choice.launch_list[0].local, choice.launch_list[0].local + 3, asked.local);
    return asked;
  }

 private:
  struct Built {
    KernelHandle kernel;  // null if it does not build here
    std::size_t most_items = 0;
  };

  Built with_limit(KernelHandle kernel) const {
    return {kernel, info<std::size_t>(clGetKernelWorkGroupInfo, kernel.get(), session_.id,
                                      CL_KERNEL_WORK_GROUP_SIZE)};
  }

  const Built& built(const Choice& choice) {
    const Key key{choice.program ? choice.kernel : nullptr, choice.program};
    const auto [place, is_new] = built_.try_emplace(key);
    try {
      if (is_new) {
        place->second =
            with_limit(create_kernel(session_.programs->build(session_.context.get(), session_.id,
                                                              choice.source(), choice.options()),
                                     name));
      }
    } catch (const BuildError&) {
    }
    return place->second;
  }

  bool allows(const Built& it, const Choice& choice) const {
    const std::size_t* local = choice.launch_list[0].local;
    return it.kernel.get() &&
           (local[0] * local[1] * local[2] <= it.most_items || session_.is_proven(choice));
  }

  Request request(const Launch& asked, const Passed* passed) const {
    return {asked.dimensions,
            asked.offset_or_null(),
            asked.global,
            asked.local_or_null(),
            {passed, argument_count}};
  }

  /// The one with this text, or else the only one. Its parameters must not reach the compiler.
  const Kernel* find_namesake() const {
    std::vector<const Kernel*> found;
    for (const Kernel* each : all_kernels) {
      const auto is_macro = [](const Parameter& parameter) { return parameter.is_macro; };
      if (each->steps.size() != 1 || each->steps[0].entry_point != name ||
          each->arguments.size() != argument_count || is_recorded(*each) ||
          std::any_of(each->parameters.begin(), each->parameters.end(), is_macro)) {
        continue;
      }
      if (each->source->text() == source) return each;
      found.push_back(each);
    }
    return found.size() == 1 ? found[0] : nullptr;
  }

  static bool is_recorded(const Kernel& kernel) {
    return std::any_of(all_recordings.begin(), all_recordings.end(),
                       [&](const Recording& each) { return each.kernel == &kernel; });
  }

  using Key = std::pair<const Kernel*, std::uint32_t>;

  Session& session_;
  Span<Recording> recordings_;
  Recording namesake_{};
  std::map<Key, Built> built_;  // the user's own has the empty key
};

}  // namespace detail

}  // namespace tunesmith
