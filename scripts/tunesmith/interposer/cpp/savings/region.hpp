// The shape of a transfer, and its division into pieces.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

namespace interposer {

/// Bytes in a row, rows in a slice, and slices.
using Triple = std::array<std::size_t, 3>;

/// Rows of bytes in the host's memory.
struct HostRegion {
  char* start;
  Triple extent;
  std::size_t row_pitch, slice_pitch;

  static HostRegion packed(char* start, Triple extent) {
    return {start, extent, extent[0], extent[0] * extent[1]};
  }

  std::size_t bytes() const { return extent[0] * extent[1] * extent[2]; }
  char* at(Triple place) const {
    return start + place[0] + place[1] * row_pitch + place[2] * slice_pitch;
  }

  bool is_packed() const {
    return (extent[1] == 1 || row_pitch == extent[0]) &&
           (extent[2] == 1 || slice_pitch == extent[0] * extent[1]);
  }

  /// Of a byte, by its number among the region's bytes.
  Triple place_of(std::size_t index) const {
    const std::size_t row = index / extent[0];
    return {index % extent[0], row % extent[1], row / extent[1]};
  }
};

/// Whole slices, whole rows of one slice, or a part of one row. So its bytes are consecutive.
struct Piece {
  Triple origin, extent;
  std::size_t first_byte;

  std::size_t bytes() const { return extent[0] * extent[1] * extent[2]; }
};

/// A row is cut only at a multiple of `element` bytes.
inline std::vector<Piece> pieces_of(Triple whole, std::size_t most_bytes, std::size_t element) {
  Triple step{std::min(whole[0], most_bytes / element * element), 1, 1};
  if (step[0] == whole[0]) step[1] = std::min(whole[1], most_bytes / whole[0]);
  if (step[0] == whole[0] && step[1] == whole[1]) step[2] = most_bytes / (whole[0] * whole[1]);
  std::vector<Piece> pieces;
  for (std::size_t z = 0; z < whole[2]; z += step[2]) {
    for (std::size_t y = 0; y < whole[1]; y += step[1]) {
      for (std::size_t x = 0; x < whole[0]; x += step[0]) {
        const Triple extent{std::min(step[0], whole[0] - x), std::min(step[1], whole[1] - y),
                            std::min(step[2], whole[2] - z)};
        pieces.push_back({{x, y, z}, extent, x + (y + z * whole[1]) * whole[0]});
      }
    }
  }
  return pieces;
}

/// Nothing overlaps with the host's work on the first piece of a write, or on the last of a read.
/// So that piece becomes a quarter, a quarter and a half, from the outside in.
/// Precondition: the pieces are those of one row, which may be cut anywhere.
inline void taper(std::vector<Piece>& pieces, bool at_end) {
  for (int halvings = 0; halvings < 2; ++halvings) {
    const auto outer = at_end ? pieces.end() - 1 : pieces.begin();
    const std::size_t half = outer->bytes() / 2, middle = outer->first_byte + half;
    if (half < 512 << 10) return;  // a further command would cost more than it hides
    const Piece second{{middle, 0, 0}, {outer->bytes() - half, 1, 1}, middle};
    outer->extent[0] = half;
    pieces.insert(outer + 1, second);
  }
}

}  // namespace interposer
