// The host's half of a staged transfer: copying between the program's memory and the pinned slots.
// It is done in chunks, which any thread may claim.
#pragma once

#include <atomic>
#include <cstdint>

#include "region.hpp"

namespace interposer {

/// The pieces take turns in a ring of slots.
struct Slots {
  char* start;
  size_t count, bytes_each;

  char* of_piece(size_t index) const { return start + index % count * bytes_each; }
};

class HostCopy {
 public:
  HostCopy(bool is_read, HostRegion host, const std::vector<Piece>& pieces, Slots slots,
           bool streams);

  /// Lets the first `count` pieces be copied.
  void allow(size_t count) { allowed_chunks_ = first_chunks_[count]; }
  bool is_copied(size_t piece) const { return chunks_left_[piece] == 0; }

  /// Each returns false if there is no such work at the moment.
  bool copy_a_chunk();
  bool populate_a_block();

 private:
  struct Chunk {
    size_t piece, first_byte, bytes;
  };

  bool is_populated(const Chunk& chunk) const;
  size_t block_of(size_t byte) const;

  const bool is_read_, streams_;
  const HostRegion host_;
  const std::vector<Piece>& pieces_;
  const Slots slots_;
  std::vector<Chunk> chunks_;
  std::vector<size_t> first_chunks_;  // of each piece, and then their number
  std::vector<std::atomic<size_t>> chunks_left_;
  std::vector<std::atomic<bool>> populated_blocks_;
  alignas(64) std::atomic<size_t> allowed_chunks_{0}, next_chunk_{0}, next_block_{0};
};

}  // namespace interposer
