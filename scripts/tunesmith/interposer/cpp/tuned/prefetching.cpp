// While the program builds, and goes on to make its buffers, another thread loads the forms that
// its launches are likely to want.
#include <unistd.h>

#include <cstdlib>
#include <future>
#include <list>
#include <set>
#include <vector>

#include "chain/hooks.hpp"
#include "variants.hpp"
#include "withheld.hpp"

namespace interposer {
namespace {

/// No load may outlive the driver, whose exit handlers run in an order that we cannot know.
class RunningLoads {
 public:
  template <class Work>
  static void start(Work work) {
    RunningLoads& all = instance();
    // A thread's objects end before any exit handler runs. Ours is for an exit on another thread.
    thread_local const struct Guard {
      ~Guard() { finish(); }
    } guard;
    const std::lock_guard lock(all.mutex_);
    all.loads_.remove_if([](const std::future<void>& each) {
      return each.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    all.loads_.push_back(std::async(std::launch::async, std::move(work)));
  }

 private:
  RunningLoads() { std::atexit(finish); }

  static RunningLoads& instance() {
    static RunningLoads& only = *new RunningLoads;
    return only;
  }

  static void finish() {
    RunningLoads& all = instance();
    if (all.process_ != getpid()) return;  // a forked child has none of the threads
    const std::lock_guard lock(all.mutex_);
    all.loads_.clear();
  }

  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::list<std::future<void>> loads_;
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
  if (build->doubt || build->joins_units || recordings.empty()) return;
  std::shared_ptr<ProgramNotes> notes = notes_of(program, *build);
  // With more devices, only a launch tells which is used.
  if (!notes || notes->targets.size() != 1) return;
  std::vector<Variant*> likely;
  for (const project::Recording& each : recordings) {
    add_likely(*each.kernel, notes->targets[0], *notes, likely);
  }
  if (likely.empty()) return;
  RunningLoads::start([notes, likely, position = current_position()]() mutable {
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
