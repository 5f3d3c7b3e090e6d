// While the program builds, and goes on to make its buffers, another thread loads the forms that
// its launches are likely to want.
#include <unistd.h>

#include <algorithm>
#include <future>
#include <list>
#include <set>
#include <vector>

#include "chain/hooks.hpp"
#include "variants.hpp"
#include "withheld.hpp"

namespace interposer {
namespace {

/// A thread's objects end before any exit handler runs, so no load outlives the driver.
class RunningLoads {
 public:
  ~RunningLoads() {
    if (process_ == getpid()) delete loads_;  // a forked child has none of the threads
  }

  template <class Work>
  void start(Work work) {
    loads_->remove_if([](const std::future<void>& each) {
      return each.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    loads_->push_back(std::async(std::launch::async, std::move(work)));
  }

 private:
  const pid_t process_ = getpid();
  std::list<std::future<void>>* loads_ = new std::list<std::future<void>>;
};

/// The best entry at each tuned size, where it paid in the recording.
void add_likely(const project::Kernel& kernel, const Target& target, ProgramNotes& notes,
                std::vector<Variant*>& likely) {
  std::set<std::uint32_t> sizes;
  project::for_each_entry(kernel, target.device, [&](const project::Choice& choice) {
    if (is_withheld(choice)) return;
    if (!is_trusted(choice) || !sizes.insert(choice.size_index).second || !choice.program) return;
    Variant& variant = notes.variant(choice, target);
    if (variant.pays_as_recorded()) likely.push_back(&variant);
  });
}

void prefetch(cl_program program) {
  const std::shared_ptr<const Build> build = build_of(program);
  const auto recordings = project::find_recorded(build->key);
  if (build->doubt || recordings.empty()) return;
  std::shared_ptr<ProgramNotes> notes = notes_of(program, *build);
  // With more devices, only a launch tells which is used.
  if (!notes || notes->targets.size() != 1) return;
  std::vector<Variant*> likely;
  for (const project::Recording& each : recordings) {
    if (bar_to_variants(*build, *each.kernel, notes->targets[0])) continue;
    add_likely(*each.kernel, notes->targets[0], *notes, likely);
  }
  if (likely.empty()) return;
  thread_local RunningLoads running;
  running.start([notes, likely, position = current_position()]() mutable {
    const MovedTo same(position);
    for (Variant* each : likely) each->load(notes->context.get());
    notes.reset();  // or the future would keep the context
  });
}

}  // namespace

void prefetch_tuned_forms(Hooks& hooks) {
  hooks.add<clBuildProgram>([](cl_program program, auto... others) {
    try {
      prefetch(program);
    } catch (const std::runtime_error&) {  // no thread to be had: the launch will load them
    }
    return clBuildProgram(program, others...);
  });
}

}  // namespace interposer
