#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "decisions.hpp"
#include "outputs.hpp"

namespace tunesmith {

namespace detail {

/// Launches and tunes the kernels of tuning.hpp.
class TunedKernels {
 public:
  explicit TunedKernels(Session& session) : session_(session), decisions_(session) {}

  /// Only a launch's arguments can show that a rewritten kernel is right, so none is returned.
  Choice prepare(const Kernel& kernel, Size size) {
    const Choice best = decisions_.best(kernel, size)->choice;
    if (best.serves_any_launch()) return best;
    return decisions_.best_if(kernel, size, &Choice::serves_any_launch)->choice;
  }

  Choice launch(const Kernel& kernel, Size size, Arguments arguments, Span<cl_event> wait_for,
                cl_event* event) {
    if (session_.options.tune_new_kernels && wait_for.empty() && !is_tuned(kernel, size)) {
      const std::lock_guard<std::mutex> alone(session_.tuning);
      if (!is_tuned(kernel, size)) compete(kernel, size, arguments);
    }
    for (;;) {
      const auto it = decisions_.best_for(kernel, size, arguments);
      try {
        it->executable->enqueue(session_.queue.get(), session_.in_order, it->choice,
                                match(it->choice, arguments), wait_for, nullptr, event);
        return it->choice;
      } catch (const WorkGroupError&) {
        decisions_.forget_decisions();
        if (kernel.checking.shapes_inputs) throw;  // the buffers were made for this entry
      }
    }
  }

  Choice tune(const Kernel& kernel, Size size, Arguments arguments) {
    const std::lock_guard<std::mutex> alone(session_.tuning);
    compete(kernel, size, arguments);
    return decisions_.best_for(kernel, size, arguments)->choice;
  }

  void reset() { decisions_.reset(); }

 private:
  bool is_tuned(const Kernel& kernel, Size size) {
    return decisions_.best(kernel, size)->choice.level == Level::local;
  }

  /// The present choice comes first. The baseline is among them wherever it serves.
  std::vector<Choice> candidates(const Kernel& kernel, Size size, Arguments arguments) {
    std::vector<Choice> choices{decisions_.best_for(kernel, size, arguments)->choice};
    std::set<std::string> seen{spell(choices[0])};
    decisions_.first(kernel, size, [&](const Choice& each) {
      const bool is_baseline = spell(each) == kernel.checking.baseline;
      const bool has_room = choices.size() < session_.options.budget.candidates;
      // Without a spec, the search below covers the work-group sizes of the kernel's own text.
      const bool is_wanted = has_room && (each.is_rewritten() || !kernel.any_work_group);
      if ((is_baseline || is_wanted) && holds(each, arguments) && seen.insert(spell(each)).second) {
        choices.push_back(each);
      }
      return false;
    });
    if (!kernel.any_work_group) return choices;
    Choice plain = decisions_.shipped(kernel, size, &Choice::serves_any_launch);
    plain.has_own_work_group = true;
    for (const Launch& each :
         work_group_candidates(plain.launch_list[0], decisions_.limits(plain))) {
      plain.launch_list[0] = each;
      if (seen.insert(spell(plain)).second) choices.push_back(plain);
    }
    return choices;
  }

  static std::size_t reference_among(const std::vector<Choice>& choices) {
    for (std::size_t i = 0; i < choices.size(); ++i) {
      if (spell(choices[i]) == choices[i].kernel->checking.baseline) return i;
    }
    return 0;
  }

  static bool is_never_read(const Kernel& kernel, const OutputFinder& outputs, std::size_t index) {
    for (const Step& step : kernel.steps) {
      for (std::size_t place = 0; place < step.arguments.size(); ++place) {
        if (step.arguments[place] == index && !outputs.only_stores(step.entry_point, place))
          return false;
      }
    }
    return true;
  }

  void compete(const Kernel& kernel, Size size, Arguments arguments) {
    const std::vector<Choice> choices = candidates(kernel, size, arguments);
    const Matched given = match(choices[0], arguments);
    const std::string text = kernel.source->text();
    const OutputFinder outputs(text);
    std::vector<Operand> operands;
    std::vector<Named> named;
    for (std::size_t i = 0; i < kernel.arguments.size(); ++i) {
      const Argument& it = kernel.arguments[i];
      if (!given[i] || it.role == Role::computed) continue;
      operands.push_back(
          {*given[i], it.scalar, is_never_read(kernel, outputs, i), it.low, it.high});
      named.push_back({it.name, *given[i]});
    }
    // Its own kernel objects and scratch buffers, since it runs beside the user's queue.
    std::map<std::uint32_t, std::shared_ptr<Executable>> built;
    const auto enqueue = [&](std::size_t each, cl_command_queue queue, List<Value> values,
                             cl_event* first, cl_event* last) {
      const Choice& choice = choices[each];
      for (std::size_t i = 0; i < named.size(); ++i) named[i].value = values[i];
      if (!built[choice.row]) built[choice.row] = decisions_.build(choice);
      built[choice.row]->enqueue(queue, true, choice, match(choice, named), {}, first, last);
    };
    const Contest::Result result =
        session_.start_contest(std::move(operands), kernel.checking, enqueue)
            .run(choices.size(), reference_among(choices), session_.options.budget);
    keep(choices[result.candidate], size, result.nanoseconds);
  }

  void keep(const Choice& best, Size size, std::uint64_t nanoseconds) {
    const TuningTable::Case which = decisions_.case_of(*best.kernel, size);
    if (!best.kernel->any_work_group || !best.serves_any_launch()) {
      return session_.table.set_winner(which, {spell(best), nanoseconds, best.local_memory});
    }
    const Launch& launch = best.launch_list[0];
    session_.table.remove_winner(which);
    session_.table.set_work_group(work_group_id(best.kernel->name, launch),
                                  {launch.local[0], launch.local[1], launch.local[2]});
  }

  Session& session_;
  Decisions decisions_;
};

}  // namespace detail

}  // namespace tunesmith
