#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tunesmith {

/// A view of consecutive objects.
template <class T>
class Span {
 public:
  constexpr Span() = default;
  constexpr Span(const T* first, std::size_t size) : first_(first), size_(size) {}
  template <std::size_t N>
  constexpr Span(const T (&array)[N]) : first_(array), size_(N) {}

  constexpr const T* begin() const { return first_; }
  constexpr const T* end() const { return first_ + size_; }
  constexpr std::size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr const T& operator[](std::size_t index) const { return first_[index]; }

 private:
  const T* first_ = nullptr;
  std::size_t size_ = 0;
};

/// A kernel's text, in pieces that it may share with other kernels.
struct Source {
  std::string_view key;
  Span<std::string_view> pieces;

  std::string text() const {
    std::string whole;
    for (std::string_view piece : pieces) whole += piece;
    return whole;
  }
};

namespace detail {

/// The item with this key, among items sorted by key.
template <class T>
constexpr const T* find_by_key(Span<const T*> items, std::string_view key) {
  std::size_t low = 0, high = items.size();
  while (low < high) {
    const std::size_t middle = low + (high - low) / 2;
    const int order = items[middle]->key.compare(key);
    if (order == 0) return items[middle];
    if (order < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return nullptr;
}

}  // namespace detail

}  // namespace tunesmith
