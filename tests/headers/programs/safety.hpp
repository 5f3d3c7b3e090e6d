// The scenarios in which the runtime must not run something that is wrong for a launch.
#pragma once
#include "expect.hpp"

static void defines(const fs::path&) {
  Machine machine;
  const MemoryHandle x = machine.upload(std::vector<float>(16, 1)), y = machine.upload(ints(16, 0));
  const auto result_with = [&](Defines own) {
    RuntimeOptions options;
    options.defines = own;
    machine.runtime(options).launch(kernels::twice, {{"n", 16}}, {{"x", x}, {"y", y}});
    return machine.download<float>(y, 16)[15];
  };
  EXPECT(result_with({{"EXTRA", "5"}, {"FACTOR", "2"}}) == 7);
  EXPECT(throws("`V` names a tuned parameter", [&] { result_with({{"V", "1"}}); }));
  EXPECT(throws<BuildError>("its spec sets FACTOR", [&] { result_with({{"FACTOR", "3"}}); }));
  for (const char* options : {"-DV=16", "-w -D V"}) {
    EXPECT(throws("`V` is in the build options", [&] {
      machine.runtime().create_kernel("twice", "twice", options, {{"V", "1"}});
    }));
  }
}

static void comparisons(const fs::path&) {
  Machine machine;
  for (const Kernel* kernel : {&kernels::twice, &kernels::aliased}) {
    Runtime runtime = machine.runtime();
    std::vector<float> input(79, 1);
    input[0] = 1e5f;
    const MemoryHandle x = machine.upload(input);
    for (float& each : input) each *= 2;
    const MemoryHandle y = machine.upload(input);  // it holds the right values already
    EXPECT(runtime.prepare(*kernel, {{"n", 79}}).parameter("V") == 16);
    EXPECT(runtime.tune(*kernel, {{"n", 79}}, {{"x", x}, {"y", y}}).parameter("V") == 3);
    EXPECT(machine.download<float>(y, 79) == input);
  }
  std::vector<float> terms{1, -1};
  const MemoryHandle x(clCreateBuffer(
      machine.context.get(), CL_MEM_COPY_HOST_PTR | CL_MEM_READ_ONLY, 8, terms.data(), nullptr));
  const MemoryHandle y = machine.upload(terms);
  EXPECT(
      machine.runtime().tune(kernels::cancel, {{"n", 2}}, {{"x", x}, {"y", y}}).parameter("FAST") ==
      1);
  for (double value : {0.0, 1.0, -0.75, 65504.0, 0x1p-14, 0x3p-24}) {
    EXPECT(static_cast<double>(detail::Half(value)) == value);
  }
}

static void outputs(const fs::path&) {
  const auto never_read = [](const std::string& body) {
    return detail::OutputFinder("kernel void k(int n, global int* /* , */ a) {" + body + "}")
        .only_stores("k", 1);
  };
  EXPECT(never_read("a[b[1]] = 1; // a[0]++\n") && never_read("if (n) { a[0] = aa; }"));
  for (const char* body :
       {"", "a[0] += 1;", "a[a[0]] = 1;", "a[0] = 1; f(a);", "if (a[0] == 1);"}) {
    EXPECT(!never_read(body));
  }
  std::minstd_rand random;
  for (int round = 0; round < 2000; ++round) {  // the sanitizers judge these
    std::string text;
    while (random() % 20) text += "a[]{}(),=#/*\"'\\\n "[random() % 17];
    never_read(text);
    detail::with_defines("#define " + text, "-" + text, {{"a", "1"}});
  }
}

static void oversized(const fs::path&) {
  Machine machine;
  const MemoryHandle a = machine.upload(ints(1 << 20, 0));
  RuntimeOptions options;
  options.pose_as.emplace().name = "Vast";
  options.pose_as->limits = {1 << 20, {1 << 20, 1, 1}, 0};
  options.pose_as->vendor = "Honest";
  EXPECT(machine.runtime(options).prepare(kernels::bump, {{"x", 1 << 20}}).level == Level::global);

  // A size that was measured stands where the driver understates its limit, until it is refused.
  options.pose_as->vendor = "NVIDIA";
  Runtime runtime = machine.runtime(options);
  EXPECT(runtime.prepare(kernels::bump, {{"x", 1 << 20}}).level == Level::device);
  runtime.table().set_work_group("bump_1048576_1_1", {1 << 20, 1, 1});
  EXPECT(runtime.prepare(kernels::bump, {{"x", 1 << 20}}).level == Level::local);
  EXPECT(runtime.launch(kernels::bump, {{"x", 1 << 20}}, {{"a", a}, {"by", 1}}).level ==
         Level::global);
  EXPECT(machine.download<int>(a, 1 << 20) == ints(1 << 20, 1));
}

static MemoryHandle part_of(const MemoryHandle& whole, std::size_t start) {
  const cl_buffer_region region{start, 2048};
  return MemoryHandle(
      clCreateSubBuffer(whole.get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
}

static void rewritten(const fs::path&) {
  Machine machine;
  Runtime runtime = machine.runtime();
  const auto added = [&](const MemoryHandle& from, const MemoryHandle& to, int by) {
    const int before = machine.download<int>(from, 1)[0];
    runtime.launch(kernels::shift, {{"global_x", 64}, {"group_x", 0}, {"by", by}, {"seed", 1}},
                   {{"from", from}, {"to", to}});
    return machine.download<int>(to, 1)[0] - before;
  };
  const MemoryHandle a = machine.upload(ints(1024, 0)), b = machine.upload(ints(1024, 0));
  EXPECT(added(a, b, 5) == 1005 && added(a, b, -3) == 97 && added(a, a, 5) == 5);
  EXPECT(added(part_of(a, 0), part_of(a, 2048), 5) == 1005);
  EXPECT(added(part_of(a, 0), part_of(a, 1024), 5) == 5 && added(a, part_of(a, 2048), 5) == 5);
  alignas(4096) static int host[2048];
  const auto over = [&](std::size_t first) {
    return MemoryHandle(
        clCreateBuffer(machine.context.get(), CL_MEM_USE_HOST_PTR, 4096, host + first, nullptr));
  };
  EXPECT(added(over(0), over(1024), 5) == 1005 && added(over(0), over(512), 5) == 5);
  EXPECT(
      !runtime.prepare(kernels::shift, {{"global_x", 64}, {"group_x", 0}, {"by", 5}, {"seed", 1}})
           .is_rewritten());

  const cl_image_format format{CL_RGBA, CL_SIGNED_INT32};
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
  shape.image_width = 16;
  shape.buffer = a.get();
  const MemoryHandle image(
      clCreateImage(machine.context.get(), 0, &format, &shape, nullptr, nullptr));
  const Extent extent = Value(image).passed().memory;
  EXPECT(extent.overlaps(Value(a).passed().memory) && !extent.overlaps(Value(b).passed().memory));
}

static void own_kernels(const fs::path& folder) {
  Machine machine;
  RuntimeOptions options;
  options.programs = std::make_shared<ProgramCache>(folder);
  machine.runtime(options).create_kernel("shift", "shift");
  options.programs->reset();  // so that it comes from its binary, which has no source
  Runtime runtime = machine.runtime(options);
  const KernelHandle shift = runtime.create_kernel("shift", "shift");
  const MemoryHandle a = machine.upload(ints(72, 0)), b = machine.upload(ints(72, 0));
  const cl_ulong seed = 9;
  EXPECT(runtime.launch(shift.get(), {64}, {a, b, 5, seed}).local[0] == 8);
  EXPECT(machine.download<int>(b, 64) == ints(64, 1005));
  runtime.launch(shift.get(), {64}, {});
  EXPECT(machine.download<int>(b, 64) == ints(64, 5));
  runtime.launch(runtime.create_kernel("shift", "shift", "-DOTHER").get(), {64}, {a, b, 6, seed});
  EXPECT(machine.download<int>(b, 64) == ints(64, 6));

  const EventHandle gate(clCreateUserEvent(machine.context.get(), nullptr));
  cl_event done;
  LaunchOptions later;
  later.offset = {8};
  later.wait_for = {gate.get()};
  later.event = &done;
  runtime.launch(shift.get(), {64}, {a, b, 5, seed}, later);
  clFlush(machine.queue.get());
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const EventHandle kept(done);
  EXPECT(detail::info<cl_int>(clGetEventInfo, done, CL_EVENT_COMMAND_EXECUTION_STATUS) >
         CL_RUNNING);
  clSetUserEventStatus(gate.get(), CL_COMPLETE);
  const std::vector<int> result = machine.download<int>(b, 72);
  EXPECT(result[7] == 6 && result[8] == 105 && result[71] == 105);

  const KernelHandle bump = runtime.create_kernel("bump", "bump");
  EXPECT(runtime.launch(bump.get(), {24}, {a, 1}).local[0] == 4);
  EXPECT(runtime.launch(bump.get(), {23}, {a, 1}).local[0] == 0);
  LaunchOptions fixed;
  fixed.local = {6};
  EXPECT(runtime.launch(bump.get(), {24}, {a, 1}, fixed).local[0] == 6);
}

static void spec_kinds(const fs::path&) {
  Machine machine;
  Runtime runtime = machine.runtime();
  const MemoryHandle a = machine.upload(ints(4, 0));
  runtime.launch(kernels::typed, {{"n", 4}}, {{"a", a}});
  runtime.launch(kernels::typed, {{"n", 3}}, {{"a", a}});
  EXPECT((machine.download<int>(a, 4) == std::vector<int>{0, 6, 6, 7}));
  runtime.tune(kernels::typed, {{"n", 4}}, {{"a", a}});
  EXPECT(runtime.table().winners_csv().find("SCALE=1.5f TYPE=unsigned/**/short") !=
         std::string::npos);
}
