#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "executable.hpp"
#include "session.hpp"
#include "work_groups.hpp"

namespace tunesmith {

namespace detail {

[[noreturn]] inline void refuse(const Kernel& kernel, const char* reason) {
  throw Error(std::string(kernel.key) + ": " + reason);
}

inline void append_pair(std::string& text, std::string_view name, std::string_view value) {
  text.append(text.empty() ? "" : " ").append(name).append("=").append(value);
}

/// As in `A=1 B=2`.
inline std::string spell(const Choice& choice) {
  std::string text;
  for (std::size_t i = 0; i < choice.kernel->parameters.size(); ++i) {
    append_pair(text, choice.kernel->parameters[i].name, choice.macro_text(i));
  }
  return text;
}

/// Decides which configuration of a kernel in tuning.hpp runs here, and builds it.
class Decisions {
 public:
  using Accept = std::function<bool(const Choice&)>;

  struct Decision {
    Choice choice;
    std::shared_ptr<Executable> executable;
    std::uint64_t table_revision;
  };

  explicit Decisions(Session& session) : session_(session) {}

  /// The best at this size, which may assume something of a launch.
  std::shared_ptr<const Decision> best(const Kernel& kernel, Size size) {
    std::pair<const Kernel*, Sizes> key{&kernel, {}};
    const Refusal refusal = read_size(kernel, size, key.second.data());
    if (refusal != Refusal::none) refuse(kernel, to_string(refusal));
    {
      const std::lock_guard<std::mutex> lock(mutex_);
      const auto found = decisions_.find(key);
      if (found != decisions_.end() && found->second->table_revision == session_.table.revision()) {
        return found->second;
      }
    }
    const std::shared_ptr<const Decision> fresh = best_if(kernel, size, any_choice);
    const std::lock_guard<std::mutex> lock(mutex_);
    if (decisions_.size() >= most_decisions) decisions_.clear();
    return decisions_[key] = fresh;
  }

  std::shared_ptr<const Decision> best_if(const Kernel& kernel, Size size, const Accept& accept) {
    if (!kernel.source) refuse(kernel, "its results were imported without its source");
    refuse_tuned_names(kernel, session_.options.defines);
    const std::uint64_t revision = session_.table.revision();
    std::optional<Choice> choice = winner(kernel, size, accept);
    if (!choice && kernel.any_work_group) choice = with_tuned_work_group(kernel, size);
    if (choice) choice->level = Level::local;
    if (!choice) choice = shipped(kernel, size, accept);
    return std::make_shared<const Decision>(Decision{*choice, executable(*choice), revision});
  }

  /// The best for one launch.
  std::shared_ptr<const Decision> best_for(const Kernel& kernel, Size size, Arguments arguments) {
    const std::shared_ptr<const Decision> it = best(kernel, size);
    if (holds(it->choice, arguments)) return it;
    return best_if(kernel, size, [&](const Choice& each) { return holds(each, arguments); });
  }

  /// The lookup. A text was rewritten for the macros that it had then, and not for the user's. And
  /// buffers that were laid out for what `prepare` returns suit no other configuration.
  Choice first(const Kernel& kernel, Size size, const Accept& accept) const {
    const bool may_rewrite = session_.options.defines.empty() && !kernel.checking.shapes_inputs;
    return find(kernel, session_.device, size, [&](const Choice& each) {
      return (may_rewrite || each.serves_any_launch()) && accept(each);
    });
  }

  /// The lookup's first answer that builds here, and that its built kernel allows.
  Choice shipped(const Kernel& kernel, Size size, const Accept& accept) {
    std::exception_ptr failure;
    std::optional<Choice> too_large;
    const Choice choice = first(kernel, size, [&](const Choice& each) {
      try {
        if (!accept(each)) return false;
        if (executable(each)->allows(each, session_.is_proven(each))) return true;
        if (!too_large && executable(each)->allows(each, true)) too_large = each;
      } catch (const BuildError&) {
        if (!failure) failure = std::current_exception();
      }
      return false;
    });
    if (choice) return choice;
    if (too_large) return *too_large;  // the driver has the last word, at the launch
    if (failure) std::rethrow_exception(failure);
    refuse(kernel, to_string(choice.refusal));
  }

  std::shared_ptr<Executable> build(const Choice& choice) const {
    const cl_context context = session_.context.get();
    const ProgramHandle program = session_.programs->build(
        context, session_.id, choice.source(), choice.options(), session_.options.defines);
    return std::make_shared<Executable>(*choice.kernel, program, context, session_.id);
  }

  Limits limits(const Choice& choice) {
    Limits own = session_.device.limits;
    own.work_group_size =
        std::min<std::uint64_t>(own.work_group_size, executable(choice)->most_items(0));
    return own;
  }

  TuningTable::Case case_of(const Kernel& kernel, Size size) const {
    Sizes values{};
    read_size(kernel, size, values.data());
    std::string text;
    for (std::size_t i = 0; i < kernel.sizes.size(); ++i) {
      append_pair(text, kernel.sizes[i].name, std::to_string(values[i]));
    }
    const Description& it = session_.description;
    return {std::string(kernel.name),
            std::string(kernel.version),
            text,
            to_string(it.type),
            it.vendor,
            it.architecture,
            it.name,
            it.driver,
            it.platform};
  }

  void forget_decisions() {
    const std::lock_guard<std::mutex> lock(mutex_);
    decisions_.clear();
  }

  void reset() {
    const std::lock_guard<std::mutex> lock(mutex_);
    decisions_.clear();
    executables_.clear();
  }

 private:
  using Sizes = std::array<std::int64_t, max_sizes>;
  using Build = std::tuple<const Kernel*, const Source*, std::string>;

  static constexpr std::size_t most_decisions = 4096;

  std::shared_ptr<Executable> executable(const Choice& choice) {
    const Build key{choice.kernel, &choice.source(), choice.options().c_str()};
    std::unique_lock<std::mutex> lock(mutex_);
    if (const auto found = executables_.find(key); found != executables_.end()) {
      return found->second;
    }
    lock.unlock();  // other kernels launch while this one builds
    const std::shared_ptr<Executable> fresh = build(choice);
    lock.lock();
    return executables_.emplace(key, fresh).first->second;
  }

  /// The table's winner. It passes the lookup's checks too, since a file may hold anything.
  std::optional<Choice> winner(const Kernel& kernel, Size size, const Accept& accept) {
    const auto stored = session_.table.winner(case_of(kernel, size));
    if (!stored) return std::nullopt;
    const Choice choice = first(kernel, size, [&](const Choice& each) {
      return spell(each) == stored->parameters && accept(each);
    });
    try {
      if (choice && executable(choice)->allows(choice, true)) return choice;
    } catch (const BuildError&) {
    }
    return std::nullopt;
  }

  std::optional<Choice> with_tuned_work_group(const Kernel& kernel, Size size) {
    if (session_.table.size() == 0) return std::nullopt;
    Choice choice = shipped(kernel, size, &Choice::serves_any_launch);
    Launch& launch = choice.launch_list[0];
    const auto local = session_.table.work_group(work_group_id(kernel.name, launch));
    if (!local) return std::nullopt;
    // The shipped size may exceed an understated limit. Refusing it would tune at every launch.
    if (std::equal(local->begin(), local->end(), launch.local)) return choice;
    const auto tuned = with_work_group(launch, *local, limits(choice));
    if (!tuned) return std::nullopt;
    launch = *tuned;
    choice.has_own_work_group = true;
    return executable(choice)->allows(choice, true) ? std::optional<Choice>(choice) : std::nullopt;
  }

  Session& session_;
  std::mutex mutex_;
  std::map<std::pair<const Kernel*, Sizes>, std::shared_ptr<const Decision>> decisions_;
  std::map<Build, std::shared_ptr<Executable>> executables_;
};

}  // namespace detail

}  // namespace tunesmith
