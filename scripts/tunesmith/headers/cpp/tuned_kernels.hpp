#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "executable.hpp"
#include "session.hpp"
#include "work_groups.hpp"

namespace tunesmith {

namespace detail {

/// Chooses, builds, launches and tunes the kernels of tuning.hpp.
class TunedKernels {
 public:
  struct Decision {
    Choice choice;
    std::shared_ptr<Executable> executable;
    std::uint64_t table_revision;
  };

  explicit TunedKernels(Session& session) : session_(session) {}

  std::shared_ptr<const Decision> decide(const Kernel& kernel, Size size) {
    std::pair<const Kernel*, Sizes> key{&kernel, {}};
    const Refusal refusal = read_size(kernel, size, key.second.data());
    if (refusal != Refusal::none) refuse(kernel, to_string(refusal));
    const std::uint64_t revision = session_.table.revision();
    {
      const std::lock_guard<std::mutex> lock(mutex_);
      const auto found = decisions_.find(key);
      if (found != decisions_.end() && found->second->table_revision == revision) {
        return found->second;
      }
    }
    if (!kernel.source) refuse(kernel, "its results were imported without its source");
    std::optional<Choice> choice = tuned_here(kernel, size);
    if (!choice) choice = shipped(kernel, size);
    auto fresh = std::make_shared<const Decision>(Decision{*choice, executable(*choice), revision});
    const std::lock_guard<std::mutex> lock(mutex_);
    if (decisions_.size() >= most_decisions) decisions_.clear();
    return decisions_[key] = fresh;
  }

  Choice launch(const Kernel& kernel, Size size, Arguments arguments, cl_event* event) {
    std::shared_ptr<const Decision> it = decide(kernel, size);
    if (session_.options.tune_new_kernels && it->choice.level != Level::local) {
      const std::lock_guard<std::mutex> alone(session_.tuning);
      if (decide(kernel, size)->choice.level != Level::local) compete(kernel, size, arguments);
      it = decide(kernel, size);
    }
    it->executable->enqueue(session_.queue.get(), session_.in_order, it->choice,
                            match(it->choice, arguments), nullptr, event);
    return it->choice;
  }

  Choice tune(const Kernel& kernel, Size size, Arguments arguments) {
    const std::lock_guard<std::mutex> alone(session_.tuning);
    compete(kernel, size, arguments);
    return decide(kernel, size)->choice;
  }

  void reset() {
    const std::lock_guard<std::mutex> lock(mutex_);
    decisions_.clear();
    executables_.clear();
  }

 private:
  using Sizes = std::array<std::int64_t, max_sizes>;

  static constexpr std::size_t most_decisions = 4096;

  [[noreturn]] static void refuse(const Kernel& kernel, const char* reason) {
    throw Error(std::string(kernel.key) + ": " + reason);
  }

  static void append_pair(std::string& text, std::string_view name, std::string_view value) {
    text.append(text.empty() ? "" : " ").append(name).append("=").append(value);
  }

  static std::string spell(const Choice& choice) {
    std::string text;
    for (const Parameter& each : choice.kernel->parameters) {
      append_pair(text, each.name, choice.parameter_text(each.name));
    }
    return text;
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

  std::shared_ptr<Executable> build(const Choice& choice) const {
    const cl_context context = session_.context.get();
    const ProgramHandle program = session_.programs->build(
        context, session_.id, *choice.kernel->source, choice.options(), session_.options.defines);
    return std::make_shared<Executable>(*choice.kernel, program, context, session_.id);
  }

  std::shared_ptr<Executable> executable(const Choice& choice) {
    const std::pair<const Kernel*, std::uint32_t> key{choice.kernel, choice.row};
    std::unique_lock<std::mutex> lock(mutex_);
    if (const auto found = executables_.find(key); found != executables_.end())
      return found->second;
    lock.unlock();  // other kernels launch while this one builds
    const std::shared_ptr<Executable> fresh = build(choice);
    lock.lock();
    return executables_.emplace(key, fresh).first->second;
  }

  /// The lookup's first answer that builds here, and that its built kernel allows.
  Choice shipped(const Kernel& kernel, Size size) {
    std::exception_ptr failure;
    std::vector<Choice> too_large;
    const Choice choice = lookup_if(kernel, session_.device, size, [&](const Choice& each) {
      try {
        // Some drivers understate the limit, which a measurement on this device overrules.
        if (executable(each)->allows(each) || each.level == Level::device) return true;
        if (too_large.empty()) too_large.push_back(each);
      } catch (const BuildError&) {
        if (!failure) failure = std::current_exception();
      }
      return false;
    });
    if (choice) return choice;
    if (!too_large.empty()) return too_large[0];  // the driver has the last word, at the launch
    if (failure) std::rethrow_exception(failure);
    refuse(kernel, to_string(choice.refusal));
  }

  Limits limits(const Choice& choice) {
    Limits own = session_.device.limits;
    own.work_group_size =
        std::min<std::uint64_t>(own.work_group_size, executable(choice)->most_items(0));
    return own;
  }

  /// The table's winner. It passes the lookup's checks too, since a file may hold anything.
  std::optional<Choice> tuned_here(const Kernel& kernel, Size size) {
    Choice choice;
    if (kernel.any_work_group) {
      choice = shipped(kernel, size);
      Launch& launch = choice.launch_list[0];
      const auto local = session_.table.work_group(work_group_id(kernel.name, launch));
      if (!local) return std::nullopt;
      // The shipped size may exceed an understated limit. Refusing it would tune at every launch.
      if (!std::equal(local->begin(), local->end(), launch.local)) {
        const auto tuned = with_work_group(launch, *local, limits(choice));
        if (!tuned) return std::nullopt;
        launch = *tuned;
        choice.has_own_work_group = true;
      }
    } else if (const auto winner = session_.table.winner(case_of(kernel, size))) {
      choice = lookup_if(kernel, session_.device, size,
                         [&](const Choice& each) { return spell(each) == winner->parameters; });
      try {
        if (choice) executable(choice);
      } catch (const BuildError&) {
        return std::nullopt;
      }
    }
    choice.level = Level::local;
    return choice ? std::optional<Choice>(choice) : std::nullopt;
  }

  /// The present choice comes first.
  std::vector<Choice> candidates(const Kernel& kernel, Size size) {
    std::vector<Choice> choices{decide(kernel, size)->choice};
    if (kernel.any_work_group) {
      const auto launches = work_group_candidates(choices[0].launch_list[0], limits(choices[0]));
      choices.resize(launches.size(), Choice(choices[0]));
      for (std::size_t i = 0; i < launches.size(); ++i) choices[i].launch_list[0] = launches[i];
      return choices;
    }
    std::set<std::string> seen{spell(choices[0])};
    lookup_if(kernel, session_.device, size, [&](const Choice& each) {
      if (seen.insert(spell(each)).second) choices.push_back(each);
      return choices.size() >= session_.options.budget.candidates;
    });
    return choices;
  }

  void compete(const Kernel& kernel, Size size, Arguments arguments) {
    const std::vector<Choice> choices = candidates(kernel, size);
    const Matched given = match(choices[0], arguments);
    Contest contest = session_.start_contest();
    std::vector<Named> stand_ins;
    for (std::size_t i = 0; i < kernel.arguments.size(); ++i) {
      const Argument& argument = kernel.arguments[i];
      if (!given[i] || argument.role == Role::computed) continue;
      stand_ins.push_back({argument.name, contest.stand_in(*given[i], argument.scalar)});
    }
    // Its own kernel objects and scratch buffers, since it runs beside the user's queue.
    std::map<std::uint32_t, std::shared_ptr<Executable>> built;
    const Contest::Result result = contest.run(
        choices.size(), session_.options.budget,
        [&](std::size_t each, cl_command_queue queue, cl_event* first, cl_event* last) {
          const Choice& choice = choices[each];
          if (!built[choice.row]) built[choice.row] = build(choice);
          built[choice.row]->enqueue(queue, true, choice, match(choice, stand_ins), first, last);
        });
    const Choice& best = choices[result.candidate];
    if (kernel.any_work_group) {
      const Launch& launch = best.launch_list[0];
      session_.table.set_work_group(work_group_id(kernel.name, launch),
                                    {launch.local[0], launch.local[1], launch.local[2]});
    } else {
      session_.table.set_winner(case_of(kernel, size),
                                {spell(best), result.nanoseconds, best.local_memory});
    }
  }

  Session& session_;
  std::mutex mutex_;
  std::map<std::pair<const Kernel*, Sizes>, std::shared_ptr<const Decision>> decisions_;
  std::map<std::pair<const Kernel*, std::uint32_t>, std::shared_ptr<Executable>> executables_;
};

}  // namespace detail

}  // namespace tunesmith
