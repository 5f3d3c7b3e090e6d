// Looks up launches of the kernel of `add_recorded`, as `tunesmith run` does.
#undef NDEBUG
#include <tunesmith/tuning.hpp>

#include <cassert>
#include <vector>

using namespace tunesmith;

static const Device device({DeviceType::gpu, "Intel", "", "UHD 620"}, {256, {256, 256, 1}, 0});
static const Device other_gpu({DeviceType::gpu, "Intel", "", "Arc A770"}, {256, {256, 256, 1}, 0});
static const int one = 1, other = 2;

struct Asked {
  std::size_t offset = 0, global = 64, local = 0;
  Extent from{&one, 0, 256}, to{&other, 0, 256};
  int by = 5;
  std::uint64_t seed = 1;
  std::uint32_t dimensions = 1;
  const Device* on = &device;
};

template <class Change>
Choice with(Change change) {
  Asked it;
  change(it);
  const Passed arguments[] = {
      {nullptr, 0, it.from}, {nullptr, 0, it.to}, Passed::value(it.by), Passed::value(it.seed)};
  const Request request{it.dimensions, &it.offset, &it.global, it.local ? &it.local : nullptr,
                        arguments};
  return lookup(find_recorded("key", "shift"), *it.on, request);
}

#define WITH(change) with([](Asked& it) { change; })

static void requests() {
  const Choice best = WITH((void)it);
  assert(best.rank == 1 && best.program == 1 && best.launches()[0].local[0] == 8);
  assert(best.source().text().find("by = 5") != std::string::npos && !best.assumption_failed);

  const Choice elsewhere = WITH(it.on = &other_gpu);
  assert(elsewhere.level == Level::vendor && !elsewhere.is_rewritten());

  assert(WITH(it.by = 0).rank == 2 && WITH(it.by = INT32_MIN).rank == 2);
  assert(WITH(it.global = 128).rank == 2 && WITH(it.seed = UINT64_MAX).rank == 1);
  const Choice moved = WITH(it.offset = 3);
  assert(moved.rank == 2 && moved.program == 2 && *moved.launches()[0].offset_or_null() == 3);

  const Choice same = WITH(it.to = it.from);
  assert(same.rank == 3 && same.program == 0 && same.assumption_failed);
  assert(&same.source() == &sources::shift);
  assert(WITH((it.to = {&one, 240, 512})).rank == 3 && WITH((it.to = {&one, 256, 512})).rank == 1);
  assert(WITH((it.to = {&other, 4, 512})).rank == 3 && WITH(it.from = Extent::unknown()).rank == 3);
  assert(WITH(it.from = {}).rank == 1);

  const Choice prime = WITH((it.global = 67, it.local = 67));
  assert(prime.rank == 4 && prime.launches()[0].local[0] == 67);
  assert(!WITH(it.local = 7) && !WITH(it.global = 0) && !WITH(it.global = it.local = 512));
  assert(!WITH(it.dimensions = 2));
}

static void stated_facts() {
  const Dimension size[] = {{"global_x", 64}, {"group_x", 0}, {"by", 5}, {"seed", 1}};
  const std::vector<Dimension> sizes(size, size + 4);
  const int by = 5;
  const Passed arguments[] = {Passed::buffer(&one), Passed::buffer(&other), Passed::value(by), {}};
  assert(lookup(kernels::shift, device, sizes).rank == 3);
  assert(lookup(kernels::shift, device, sizes, Facts{}).rank == 3);
  assert(lookup(kernels::shift, device, sizes, Facts{arguments}).rank == 1);
  assert(lookup(kernels::shift, device, sizes, Facts{arguments, true}).rank == 2);
}

int main() {
  assert(all_recordings.size() == 2 && find_recorded("key").size() == 1);
  assert(find_recorded("ke").empty() && find_recorded("key", "shif").empty());
  requests();
  stated_facts();
  std::vector<std::uint32_t> programs;
  for_each_entry(kernels::shift, device,
                 [&](const Choice& each) { programs.push_back(each.program); });
  assert((programs == std::vector<std::uint32_t>{1, 2, 0, 0, 0, 0}));  // the last two by vendor
}
