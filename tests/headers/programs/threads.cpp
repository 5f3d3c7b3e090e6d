#include "expect.hpp"

// Threads build, launch, tune and read the table at once.
int main() {
  Machine machine;
  RuntimeOptions options;
  options.tune_new_kernels = true;
  options.budget.candidates = 2;
  Runtime runtime = machine.runtime(options);
  runtime.programs().add_source("own", "kernel void own(global int* a) { a[get_global_id(0)]++; }");
  const KernelHandle own = runtime.create_kernel("own", "own");
  std::vector<MemoryHandle> buffers;
  std::vector<ProgramHandle> programs(4);
  std::vector<std::thread> workers;
  for (std::size_t i = 0; i < 4; ++i) buffers.push_back(machine.upload(ints(64, 0)));
  for (std::size_t i = 0; i < 4; ++i) {
    workers.emplace_back([&, i] {
      programs[i] = runtime.programs().build(machine.context.get(), machine.device, sources::bump);
      for (int round = 0; round < 50; ++round) {
        runtime.launch(kernels::bump, {{"x", 64}}, {{"a", buffers[i]}, {"by", i}});
        runtime.launch(own.get(), {64}, {buffers[i]});
        runtime.table().parse("other_1_1_1;1;1;1", "text");
        EXPECT(runtime.programs().size() == 2);
      }
    });
  }
  for (std::thread& worker : workers) worker.join();
  for (std::size_t i = 0; i < 4; ++i) {
    EXPECT(programs[i].get() == programs[0].get());
    EXPECT(machine.download<int>(buffers[i], 64) == ints(64, 50 * static_cast<int>(i + 1)));
  }
}
