// A read often fills memory that has no pages yet, and their faults cost more than the copying. So
// the threads ask for the pages in blocks, which they can do while the device is still at work.
#include "host_copy.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace interposer {
namespace {

/// A huge page. Two threads that fault in the same one would both clear it.
constexpr size_t block_bytes = 2 << 20;
constexpr size_t most_chunk_bytes = 128 << 10;
constexpr int populate_for_writing = 23;  // MADV_POPULATE_WRITE; Linux before 5.14 refuses it

/// A device reads memory fastest if no core's cache holds it.
void copy_past_caches(char* target, const char* source, size_t bytes) {
#ifdef __SSE2__
  constexpr size_t line = 64;
  if (bytes >= 16 * line) {
    const size_t head = -reinterpret_cast<std::uintptr_t>(target) % line;
    std::memcpy(target, source, head);
    for (target += head, source += head, bytes -= head; bytes >= line; bytes -= line) {
#pragma GCC unroll 4
      for (size_t part = 0; part < line / 16; ++part, target += 16, source += 16) {
        _mm_stream_si128(reinterpret_cast<__m128i*>(target),
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(source)));
      }
    }
    _mm_sfence();
  }
#endif
  std::memcpy(target, source, bytes);
}

}  // namespace

HostCopy::HostCopy(bool is_read, HostRegion host, const std::vector<Piece>& pieces, Slots slots,
                   bool streams)
    : is_read_(is_read),
      streams_(streams),
      host_(host.is_packed() ? HostRegion::packed(host.start, {host.bytes(), 1, 1}) : host),
      pieces_(pieces),
      slots_(slots),
      chunks_left_(pieces.size()),
      populated_blocks_(is_read && host.is_packed() ? block_of(host.bytes() - 1) + 1 : 0) {
  const size_t chunk_bytes = std::min(most_chunk_bytes, slots.bytes_each / 4);
  for (size_t index = 0; index < pieces.size(); ++index) {
    const Piece& piece = pieces[index];
    first_chunks_.push_back(chunks_.size());
    for (size_t done = 0; done < piece.bytes(); done += chunk_bytes) {
      chunks_.push_back(
          {index, piece.first_byte + done, std::min(chunk_bytes, piece.bytes() - done)});
    }
    chunks_left_[index] = chunks_.size() - first_chunks_.back();
  }
  first_chunks_.push_back(chunks_.size());
}

size_t HostCopy::block_of(size_t byte) const {
  return (reinterpret_cast<std::uintptr_t>(host_.start) % block_bytes + byte) / block_bytes;
}

bool HostCopy::is_populated(const Chunk& chunk) const {
  return populated_blocks_.empty() ||
         (populated_blocks_[block_of(chunk.first_byte)] &&
          populated_blocks_[block_of(chunk.first_byte + chunk.bytes - 1)]);
}

bool HostCopy::populate_a_block() {
  if (next_block_ >= populated_blocks_.size()) return false;
  const size_t block = next_block_++;
  if (block >= populated_blocks_.size()) return false;
  const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(host_.start), page = getpagesize();
  const std::uintptr_t aligned = (start / block_bytes + block) * block_bytes;
  const std::uintptr_t from = std::max(aligned, start / page * page);
  const std::uintptr_t to = std::min(aligned + block_bytes, start + host_.bytes());
  madvise(reinterpret_cast<void*>(from), to - from, populate_for_writing);
  populated_blocks_[block] = true;
  return true;
}

bool HostCopy::copy_a_chunk() {
  size_t index = next_chunk_;
  do {
    if (index >= allowed_chunks_ || !is_populated(chunks_[index])) return false;
  } while (!next_chunk_.compare_exchange_weak(index, index + 1));
  const Chunk& chunk = chunks_[index];
  char* pinned =
      slots_.of_piece(chunk.piece) + (chunk.first_byte - pieces_[chunk.piece].first_byte);
  for (size_t byte = chunk.first_byte, end = byte + chunk.bytes; byte < end;) {
    const Triple place = host_.place_of(byte);
    const size_t bytes = std::min(end - byte, host_.extent[0] - place[0]);
    char* const own = host_.at(place);
    if (is_read_) {
      std::memcpy(own, pinned, bytes);
    } else if (streams_) {
      copy_past_caches(pinned, own, bytes);
    } else {
      std::memcpy(pinned, own, bytes);
    }
    pinned += bytes;
    byte += bytes;
  }
  --chunks_left_[chunk.piece];
  return true;
}

}  // namespace interposer
