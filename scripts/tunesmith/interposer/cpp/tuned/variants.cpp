#include "variants.hpp"

#include "builds/compiler_variables.hpp"
#include "tracking/disk_cache.hpp"

namespace interposer {
namespace {

using project::detail::info;
using project::detail::info_list;

DiskCache tuned_binaries() { return {"tuned-1", std::uint64_t{256} << 20}; }

}  // namespace

Variant::Variant(const project::Choice& choice, const Target& target)
    : tables_(choice.kernel),
      program_(choice.program),
      device_(target.id),
      source_(choice.source().text()),
      options_(std::string(choice.options()) + " -w"),  // some drivers print warnings
      key_(project::detail::build_key(device_, source_, options_) + compiler_variables()),
      facts_(facts_of(*tables_, target.type)),
      is_cached_(tuned_binaries().has(key_)),
      cost_ms_(cost_ms(is_cached_, source_.size(), target.type)) {}

bool Variant::is_worth_loading(double items) {
  const std::lock_guard lock(counting_);
  items_so_far_ += items;
  return is_wanted_ = is_wanted_ || (pays_as_recorded() && is_cached_) ||
                      expected_saving_ms(facts_, items, items_so_far_) >= cost_ms_ ||
                      spend_allowance(cost_ms_);
}

bool Variant::pays_as_recorded() const { return facts_ && facts_->saved_ms >= cost_ms_; }

void Variant::load(cl_context context) {
  const std::lock_guard lock(loading_);
  if (is_loaded_) return;
  try {
    const project::ProgramHandle program = built(context);
    kernel = project::KernelHandle(
        clCreateKernel(program.get(), tables_->steps[0].entry_point, nullptr));
  } catch (const project::Error&) {  // the next entry serves
  }
  is_loaded_ = true;
}

project::ProgramHandle Variant::built(cl_context context) const {
  const MovedTo driver;  // past the cache of the program's own builds
  const DiskCache cache = tuned_binaries();
  if (const DiskCache::Fields entry = cache.read(key_); !entry.empty()) {
    auto loaded = project::detail::built_from_binary(context, device_, entry[0], options_.c_str());
    if (loaded.get()) return loaded;
  }
  const char* text = source_.c_str();
  project::ProgramHandle program(clCreateProgramWithSource(context, 1, &text, nullptr, nullptr));
  project::check(clBuildProgram(program.get(), 1, &device_, options_.c_str(), nullptr, nullptr),
                 "clBuildProgram");
  const std::string binary = project::detail::binary_for(program.get(), device_);
  if (!binary.empty()) cache.write(key_, {binary});
  return program;
}

const Target* ProgramNotes::target(cl_device_id id) const {
  for (const Target& each : targets) {
    if (each.id == id) return &each;
  }
  return nullptr;
}

Variant& ProgramNotes::variant(const project::Choice& choice, const Target& target) {
  const std::lock_guard lock(mutex_);
  for (Variant& each : variants_) {
    if (each.is_for(choice, target.id)) return each;
  }
  return variants_.emplace_back(choice, target);
}

std::shared_ptr<ProgramNotes> notes_of(cl_program program, const Build& build) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (build.notes) return build.notes;
  try {
    const auto notes = std::make_shared<ProgramNotes>();
    notes->context = project::ContextHandle::share(
        info<cl_context>(clGetProgramInfo, program, CL_PROGRAM_CONTEXT));
    for (const auto id : info_list<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES)) {
      notes->targets.emplace_back(id);
    }
    return build.notes = notes;
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}

}  // namespace interposer
