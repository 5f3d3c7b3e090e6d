// Prints the nanoseconds that lookups take, over changing devices and sizes.
#include <tunesmith/tuning.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <vector>

using namespace tunesmith;

struct Query {
  const Kernel* kernel;
  std::size_t device;
  int m, n, k;
};

template <class Action>
void report(const char* what, const std::vector<Query>& queries, Action action) {
  double best = 1e9;
  std::size_t sum = 0;
  for (int round = 0; round < 200; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (const Query& query : queries) sum += action(query);
    const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count() / static_cast<double>(queries.size()));
  }
  std::printf("%s\t%.0f ns\n", what, sum ? best : -1);
}

int main(int, char** argv) {
  const Limits limits{1024, {1024, 1024, 64}, 49152};
  std::vector<std::vector<std::string>> names;
  std::vector<Device> devices;
  const auto place = [&](std::size_t i) {
    return Device({DeviceType::gpu, names[i][0], names[i][1], names[i][2]}, limits);
  };
  for (int i = 0; i < std::stoi(argv[1]); ++i) {
    using std::to_string;
    names.push_back({"Vendor " + to_string(i % 5), "Architecture " + to_string(i % 25),
                     "Device " + to_string(i)});
    devices.push_back(place(names.size() - 1));
  }
  const Device unknown({DeviceType::cpu, "?", "?", "?"}, limits);
  std::mt19937 random;
  const auto extent = [&] { return static_cast<int>(1 + random() % 4096); };
  std::vector<Query> queries(5000);
  for (Query& query : queries) {
    query = {all_kernels[random() % all_kernels.size()], random() % devices.size(), extent(),
             extent(), extent()};
  }
  const auto ask = [](const Kernel& kernel, const Device& device, const Query& query) {
    const Choice choice = lookup(kernel, device, {{"m", query.m}, {"n", query.n}, {"k", query.k}});
    return choice.launches()[0].global[0];
  };
  report("lookup, changing devices", queries,
         [&](const Query& q) { return ask(kernels::gemm, devices[q.device], q); });
  report("lookup, changing kernels", queries,
         [&](const Query& q) { return ask(*q.kernel, devices[0], q); });
  report("lookup, changing both", queries,
         [&](const Query& q) { return ask(*q.kernel, devices[q.device], q); });
  report("lookup, unknown device", queries,
         [&](const Query& q) { return ask(kernels::gemm, unknown, q); });
  report("making a Device", queries,
         [&](const Query& q) { return place(q.device).memberships()[0]; });
}
