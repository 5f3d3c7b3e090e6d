#include "buffer_pool.hpp"

#include <algorithm>
#include <list>
#include <map>

#include "per_process.hpp"

namespace interposer {
namespace {

/// So that a search stays short, however many small buffers a program frees.
constexpr size_t most_idle_buffers = 256;

using IdleBuffers = std::list<IdleBuffer>;

struct DeviceMemory {
  size_t in_use = 0, peak = 0, idle_bytes = 0;
  IdleBuffers idle;  // the oldest first

  void move_out(IdleBuffers::iterator buffer, IdleBuffers& target) {
    idle_bytes -= buffer->bytes;
    target.splice(target.end(), idle, buffer);
  }
};

struct PoolState {
  std::mutex mutex;
  std::map<cl_device_id, DeviceMemory> devices;
};

/// Releases them at the end of the scope. Declare it before a lock, since a release may wait.
struct Evicted : IdleBuffers {
  ~Evicted() {
    const MovedTo driver;
    for (const IdleBuffer& each : *this) clReleaseMemObject(each.handle);
  }
};

/// The smallest that frees enough, or else the largest: each release costs about the same.
IdleBuffers::iterator cheapest_to_evict(IdleBuffers& idle, size_t excess) {
  return std::min_element(idle.begin(), idle.end(), [&](const auto& one, const auto& other) {
    const bool do_both_suffice = one.bytes >= excess && other.bytes >= excess;
    return do_both_suffice ? one.bytes < other.bytes : one.bytes > other.bytes;
  });
}

}  // namespace

Allocation::Allocation(cl_device_id device, size_t bytes) : device(device), bytes(bytes) {
  PoolState& pool = per_process<PoolState>();
  Evicted evicted;
  const std::lock_guard lock(pool.mutex);
  DeviceMemory& it = pool.devices[device];
  it.in_use += bytes;
  it.peak = std::max(it.peak, it.in_use);
  while (it.in_use + it.idle_bytes > it.peak) {
    it.move_out(cheapest_to_evict(it.idle, it.in_use + it.idle_bytes - it.peak), evicted);
  }
}

Allocation::Allocation(cl_device_id device, size_t bytes, std::adopt_lock_t)
    : device(device), bytes(bytes) {}

Allocation::~Allocation() {
  if (!is_counted_) return;
  PoolState& pool = per_process<PoolState>();
  const std::lock_guard lock(pool.mutex);
  pool.devices[device].in_use -= bytes;
}

void BufferPool::add(IdleBuffer buffer, Allocation& allocation) {
  PoolState& pool = per_process<PoolState>();
  Evicted evicted;
  const std::lock_guard lock(pool.mutex);
  DeviceMemory& it = pool.devices[allocation.device];
  allocation.is_counted_ = false;
  it.in_use -= buffer.bytes;
  it.idle_bytes += buffer.bytes;
  it.idle.push_back(std::move(buffer));
  if (it.idle.size() > most_idle_buffers) it.move_out(it.idle.begin(), evicted);
}

BufferPool::Taken BufferPool::take(const WatchedContext& context, cl_mem_flags flags, size_t bytes,
                                   bool may_be_in_sole_queue) {
  PoolState& pool = per_process<PoolState>();
  const cl_device_id device = context.devices[0];
  IdleBuffers found;
  std::unique_lock lock(pool.mutex);
  DeviceMemory& it = pool.devices[device];
  // Commands mostly end in the order of their releases, so only the oldest is worth asking about.
  const auto oldest = std::find_if(it.idle.begin(), it.idle.end(), [&](const IdleBuffer& each) {
    return each.context == context.handle && each.flags == flags && each.bytes == bytes &&
           (each.ends || may_be_in_sole_queue);
  });
  if (oldest == it.idle.end()) return {};
  it.move_out(oldest, found);
  it.in_use += bytes;
  lock.unlock();
  std::shared_ptr<Allocation> allocation(new Allocation(device, bytes, std::adopt_lock));
  IdleBuffer& buffer = found.front();
  const auto has_ended = [](const auto& end) { return is_complete(*end); };
  if (!buffer.ends || std::all_of(buffer.ends->begin(), buffer.ends->end(), has_ended)) {
    return {buffer.handle, allocation};
  }
  add(std::move(buffer), *allocation);
  return {};
}

bool BufferPool::holds(cl_mem buffer) {
  PoolState& pool = per_process<PoolState>();
  const std::lock_guard lock(pool.mutex);
  for (const auto& [device, it] : pool.devices) {
    for (const IdleBuffer& each : it.idle) {
      if (each.handle == buffer) return true;
    }
  }
  return false;
}

void BufferPool::make_room_for_anything() {
  PoolState& pool = per_process<PoolState>();
  Evicted evicted;
  const std::lock_guard lock(pool.mutex);
  for (auto& [device, it] : pool.devices) {
    while (!it.idle.empty()) it.move_out(it.idle.begin(), evicted);
    it.peak = it.in_use;
  }
}

bool release_idle_buffers(const WatchedContext& context) {
  PoolState& pool = per_process<PoolState>();
  Evicted evicted;
  const std::lock_guard lock(pool.mutex);
  DeviceMemory& it = pool.devices[context.devices[0]];
  for (auto next = it.idle.begin(); next != it.idle.end();) {
    const auto each = next++;
    if (each->context == context.handle) it.move_out(each, evicted);
  }
  return !evicted.empty();
}

}  // namespace interposer
