// Threads retain and release objects, some of which share a shortcut. Prints what went wrong.
#include <cstdio>
#include <thread>

#include "tracking/registry.hpp"

int main() {
  constexpr int objects = 1000, threads = 4;
  constexpr unsigned many = 70'000;  // more than a shortcut can count
  static int handles[objects];
  auto& registry = interposer::Registry<int*, int>::instance();
  for (int i = 0; i < objects; ++i) {
    registry.add(&handles[i], std::make_shared<int>(i));
    for (int each = 1; each < threads; ++each) registry.add_reference(&handles[i]);
  }
  for (unsigned i = 0; i < many; ++i) registry.add_reference(handles);
  if (registry.references(handles) != many + threads) std::puts("a count is wrong");
  for (unsigned i = 0; i < many; ++i) {
    if (registry.drop_reference(handles)) std::puts("it ended early");
  }

  std::atomic<int> endings[objects] = {};
  const auto work = [&] {
    for (int i = 0; i < objects; ++i) {
      for (int turn = 0; turn < 50; ++turn) {
        const int* const state = registry.find(&handles[i]);
        if (!state || *state != i || !registry.add_reference(&handles[i])) std::puts("it is lost");
        if (registry.drop_reference(&handles[i])) std::puts("it ended early");
      }
      endings[i] += registry.drop_reference(&handles[i]) != nullptr;
    }
  };
  std::vector<std::thread> all;
  for (int each = 0; each < threads; ++each) all.emplace_back(work);
  for (std::thread& each : all) each.join();
  for (int i = 0; i < objects; ++i) {
    if (endings[i] != 1) std::puts("it did not end once");
    if (registry.find(&handles[i]) || registry.add_reference(&handles[i])) std::puts("it lives on");
  }
  if (registry.find(nullptr) || registry.add_reference(nullptr)) std::puts("null is an object");
  std::puts("done");
}
