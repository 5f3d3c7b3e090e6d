// Runs the scenario that the first argument names, in the folder that the second names.
#include "expect.hpp"
#include "safety.hpp"

static const char* const fill = "kernel void fill(global int* a) { a[get_global_id(0)] = VALUE; }";

static int filled_value(Runtime& runtime, const Machine& machine, const std::string& value) {
  const MemoryHandle a = machine.upload(ints(4, 0));
  runtime.programs().add_source("fill", fill);
  runtime.launch(runtime.create_kernel("fill", "fill", "", {{"VALUE", value}}).get(), {4}, {a});
  return machine.download<int>(a, 4)[3];
}

static void programs(const fs::path&) {
  Machine machine, other;
  Runtime runtime = machine.runtime();
  ProgramCache& cache = runtime.programs();
  const auto build = [&](const Machine& on, const char* options) {
    return cache.build(on.context.get(), on.device, fill, options);
  };
  const ProgramHandle first = build(machine, "-DVALUE=1");
  EXPECT(build(machine, "-DVALUE=1").get() == first.get() && cache.size() == 1);
  EXPECT(build(other, "-DVALUE=1").get() != first.get() && cache.size() == 2);
  EXPECT(filled_value(runtime, machine, "2 + sizeof(\"a b\")") == 6 && cache.size() == 3);
  EXPECT(filled_value(runtime, machine, "3") == 3 && cache.size() == 4);
  for (int twice = 0; twice < 2; ++twice) {
    EXPECT(
        throws<BuildError>("undeclared_name", [&] { build(machine, "-DVALUE=undeclared_name"); }));
  }
  EXPECT(throws("one line", [&] { filled_value(runtime, machine, "1\n#error"); }));
  EXPECT(throws("add_source", [&] { runtime.create_kernel("absent", "absent"); }));
  EXPECT(cache.size() == 4);
  runtime.reset();
  EXPECT(cache.size() == 0 && build(machine, "-DVALUE=1").get() != first.get());
}

static void disk(const fs::path& folder) {
  Machine machine;
  RuntimeOptions options;
  options.programs = std::make_shared<ProgramCache>(folder);
  Runtime runtime = machine.runtime(options);
  EXPECT(filled_value(runtime, machine, "7") == 7);
}

static void launches(const fs::path&) {
  for (cl_command_queue_properties order : {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}) {
    Machine machine(order);
    Runtime runtime = machine.runtime();
    const MemoryHandle x = machine.upload(ints(1000, 3)), sum = machine.upload(ints(1, -1));
    for (int n : {1, 1000, 37}) {
      cl_event event;
      const Choice choice =
          runtime.launch(kernels::total, {{"n", n}}, {{"sum", sum}, {"x", x}}, &event);
      EXPECT(clWaitForEvents(1, &event) == CL_SUCCESS && clReleaseEvent(event) == CL_SUCCESS);
      EXPECT(machine.download<int>(sum, 1)[0] == 3 * n);
      EXPECT(choice.launches().size() == 2 && choice.value("groups") == (n + 7) / 8);
      EXPECT(choice.bytes("line") == 32u && !choice.value("x") && !choice.parameter("absent"));
    }
  }
}

static void mistakes(const fs::path&) {
  Machine machine;
  Runtime runtime = machine.runtime();
  const MemoryHandle a = machine.upload(ints(8, 0));
  const auto fails = [&](const char* words, int n, Arguments arguments) {
    return throws(words, [&] { runtime.launch(kernels::add, {{"n", n}}, arguments); });
  };
  EXPECT(fails("`by` is missing", 8, {{"a", a}}));
  EXPECT(fails("`b` does not exist", 8, {{"b", a}}));
  EXPECT(fails("`a` is given twice", 8, {{"a", a}, {"a", a}}));
  EXPECT(fails("`a` must be a cl_mem", 8, {{"a", 5L}, {"by", 1}}));
  EXPECT(fails("`a` is smaller", 9, {{"a", a}, {"by", 1}}));
  EXPECT(fails("`by` does not fit", 8, {{"a", a}, {"by", 1.5}}));
  EXPECT(fails("`by` does not fit", 8, {{"a", a}, {"by", SIZE_MAX}}));
  EXPECT(!Value(1e300).as(Scalar::float32) && Value(HUGE_VAL).as(Scalar::float32));
  EXPECT(fails("`n` follows from", 8, {{"a", a}, {"by", 1}, {"n", 7}}));
  EXPECT(fails("zero, negative", -8, {{"a", a}, {"by", 1}}));
  EXPECT(throws("itself wrong", [&] { runtime.prepare(kernels::total, {{"n", 1001}}); }));
  EXPECT(throws("no tuned", [&] { runtime.prepare(kernels::untuned, {}); }));
  EXPECT(throws("without its source", [&] { runtime.prepare(kernels::foreign, {}); }));
  EXPECT(throws<BuildError>("never builds", [&] { runtime.prepare(kernels::broken, {}); }));
  EXPECT(machine.download<int>(a, 8) == ints(8, 0));
  // The first of the shortlist does not build, so the second runs.
  EXPECT(runtime.launch(kernels::add, {{"n", 8}}, {{"a", a}, {"by", -2L}, {"n", 8u}}).rank == 2);
  EXPECT(machine.download<int>(a, 8) == ints(8, -2));
}

static void shortlist(const fs::path& folder) {
  Machine machine;
  Runtime runtime = machine.runtime(), later = machine.runtime();
  const MemoryHandle a = machine.upload(ints(256, 5));
  // Of those that build, MODE 1 is slow, 2 is fast and wrong, and 3 is neither.
  const Choice best = runtime.tune(kernels::add, {{"n", 256}}, {{"a", a}, {"by", 2}});
  EXPECT(best.level == Level::local && best.parameter("MODE") == 3);
  EXPECT(machine.download<int>(a, 256) == ints(256, 5));
  runtime.table().save_winners(folder / "winners.csv");

  EXPECT(later.prepare(kernels::add, {{"n", 256}}).parameter("MODE") == 1);
  later.table().load(folder / "winners.csv");
  EXPECT(later.launch(kernels::add, {{"n", 256}}, {{"a", a}, {"by", 2}}).parameter("MODE") == 3);
  EXPECT(machine.download<int>(a, 256) == ints(256, 7));
  EXPECT(later.prepare(kernels::add, {{"n", 255}}).level == Level::global);

  // Winners that are in no shortlist, or that do not build, are passed over.
  for (const char* edit : {"MODE=9", "MODE=0"}) {
    std::string text = runtime.table().winners_csv();
    later.table().parse(text.replace(text.find("MODE=3"), 6, edit), "edited");
    EXPECT(later.prepare(kernels::add, {{"n", 256}}).parameter("MODE") == 1);
  }
}

static void work_groups(const fs::path& folder) {
  Machine machine;
  RuntimeOptions options;
  options.budget.candidates = 3;
  Runtime runtime = machine.runtime(options);
  const MemoryHandle a = machine.upload(ints(96, 1));
  EXPECT(runtime.tune(kernels::bump, {{"x", 96}}, {{"a", a}, {"by", 1}}).level == Level::local);
  const KernelHandle bump = runtime.create_kernel("bump", "bump");
  runtime.tune(bump.get(), {48}, {a, 1});
  EXPECT(throws("every one", [&] { runtime.tune(bump.get(), {48}, {a}); }));
  EXPECT(machine.download<int>(a, 96) == ints(96, 1));
  runtime.table().save_work_groups(folder / "acl_tuner.csv");

  runtime.table().parse("bump_96_1_1;12;1;1\nbump_48_1_1;5;1;1\nbump_64_1_1;2;2;1", "edited");
  EXPECT(runtime.launch(kernels::bump, {{"x", 96}}, {{"a", a}, {"by", 1}}).parameter("LOCAL_X") ==
         12);
  EXPECT(runtime.launch(bump.get(), {96}, {a, 1}).local[0] == 12);
  EXPECT(runtime.launch(bump.get(), {48}, {a, 0}).local[0] == 0);
  EXPECT(runtime.prepare(kernels::bump, {{"x", 64}}).level == Level::global);
  EXPECT(machine.download<int>(a, 96) == ints(96, 3));
}

static void images(const fs::path&) {
  Machine machine;
  RuntimeOptions options;
  options.budget.candidates = 2;
  Runtime runtime = machine.runtime(options);
  runtime.programs().add_source("paint", R"(kernel void paint(write_only image2d_t image) {
      write_imagei(image, (int2)(get_global_id(0), get_global_id(1)), (int4)9); })");
  std::vector<int> pixels = ints(8 * 4 * 4, 1);
  const cl_image_format format{CL_RGBA, CL_SIGNED_INT32};
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE2D;
  shape.image_width = 8;
  shape.image_height = 4;
  const MemoryHandle image(clCreateImage(machine.context.get(), CL_MEM_COPY_HOST_PTR, &format,
                                         &shape, pixels.data(), nullptr));
  runtime.tune(runtime.create_kernel("paint", "paint").get(), {8, 4}, {image});
  const std::size_t origin[3] = {}, region[] = {8, 4, 1};
  check(clEnqueueReadImage(machine.queue.get(), image.get(), CL_TRUE, origin, region, 0, 0,
                           pixels.data(), 0, nullptr, nullptr),
        "clEnqueueReadImage");
  EXPECT(pixels == ints(pixels.size(), 1) && runtime.table().work_group("paint_8_4_1"));
}

// Writes what each file holds, or why it is refused, beside it.
static void tables(const fs::path& folder) {
  for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(folder), {})) {
    std::ofstream out(fs::path(path) += ".out", std::ios::binary);
    TuningTable table, again;
    try {
      table.load(path);
      out << table.work_groups_csv() << table.winners_csv();
      again.parse(table.work_groups_csv(), "again");
      again.parse(table.winners_csv(), "again");
      EXPECT(again.work_groups_csv() == table.work_groups_csv());
      EXPECT(again.winners_csv() == table.winners_csv());
    } catch (const TableError& error) {
      EXPECT(table.size() == 0);
      out << error.what();
    }
  }
}

int main(int, char** argv) try {
  const std::map<std::string, void (*)(const fs::path&)> scenarios = {
      {"programs", programs},    {"disk", disk},
      {"launches", launches},    {"mistakes", mistakes},
      {"images", images},        {"work_groups", work_groups},
      {"shortlist", shortlist},  {"tables", tables},
      {"defines", defines},      {"comparisons", comparisons},
      {"outputs", outputs},      {"oversized", oversized},
      {"rewritten", rewritten},  {"own_kernels", own_kernels},
      {"spec_kinds", spec_kinds}};
  scenarios.at(argv[1])(argv[2]);
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 1;
}
