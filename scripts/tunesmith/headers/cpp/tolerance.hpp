#pragma once

#include <cmath>
#include <cstddef>
#include <random>
#include <vector>

#include "criteria.hpp"
#include "numbers.hpp"

namespace tunesmith {

namespace detail {

/// How far a value may lie from the right one, by the rule of the workflow.
///
/// Each value may be off by a share of itself. Where terms cancel, rounding errors are larger than
/// that, so a value may also be off by as much as it moves when the inputs move by that share.
/// That second part never exceeds a few shares of a typical value.
class Tolerance {
 public:
  Tolerance(Scalar scalar, const Checking& stated)
      : scalar_(scalar), numbers_(scalar), relative_(stated.relative), absolute_(stated.absolute) {
    if (relative_ < 0) {
      relative_ = scalar == Scalar::float16   ? criteria::relative_float16
                  : scalar == Scalar::float32 ? criteria::relative_float32
                                              : criteria::relative_float64;
    }
  }

  /// Moves each real up or down by about the relative tolerance.
  void nudge(Bytes& input, std::minstd_rand& random) const {
    std::uniform_real_distribution<double> noise(-2, 2);
    for (std::size_t i = 0; is_real(scalar_) && i < numbers_.count(input); ++i) {
      const double moved = numbers_.get(input, i) * (1 + relative_ * noise(random));
      if (std::isfinite(moved)) numbers_.set(input, i, moved);
    }
  }

  /// Raises each element of `movement` to how far that of `moved` lies from what is wanted.
  void widen(std::vector<double>& movement, const Bytes& moved, const Bytes& wanted) const {
    movement.resize(numbers_.count(wanted));
    for (std::size_t i = 0; i < movement.size(); ++i) {
      const double distance = std::fabs(numbers_.get(moved, i) - numbers_.get(wanted, i));
      movement[i] = std::fmax(movement[i], distance);
    }
  }

  /// `movement()` gives what `widen` has found, and is called only if that can decide.
  template <class Movement>
  bool allows(const Bytes& found, const Bytes& wanted, Movement movement) const {
    if (found == wanted) return true;
    if (scalar_ == Scalar::other || (absolute_ <= 0 && (!is_real(scalar_) || relative_ == 0))) {
      return false;
    }
    const bool is_short = static_cast<double>(numbers_.count(wanted)) < criteria::few_values;
    const double depth = is_short ? criteria::deepest_cancellation : 1;
    const double margin = criteria::movement_margin;
    const double typical = depth * root_mean_square(wanted);
    const double most_extra = absolute_ < 0 ? margin * relative_ * typical : 0;
    for (std::size_t i = 0; i < numbers_.count(wanted); ++i) {
      const double got = numbers_.get(found, i), want = numbers_.get(wanted, i);
      if (got == want || (std::isnan(got) && std::isnan(want))) continue;
      if (!std::isfinite(got) || !std::isfinite(want)) return false;
      const double excess = std::fabs(got - want) - allowance(want);
      if (excess > 0 && (excess > most_extra || excess > margin * movement()[i])) return false;
    }
    return true;
  }

 private:
  double allowance(double want) const {
    const bool may_flush = scalar_ == Scalar::float32 && relative_ > 0;
    return std::fmax(absolute_, 0) + (is_real(scalar_) ? relative_ * std::fabs(want) : 0) +
           (may_flush ? 0x1p-126 : 0);
  }

  double root_mean_square(const Bytes& bytes) const {
    double length = 0;
    for (std::size_t i = 0; i < numbers_.count(bytes); ++i) {
      const double value = numbers_.get(bytes, i);
      if (std::isfinite(value)) length = std::hypot(length, value);
    }
    return length / std::sqrt(static_cast<double>(numbers_.count(bytes)));
  }

  Scalar scalar_;
  Numbers numbers_;
  double relative_, absolute_;
};

}  // namespace detail

}  // namespace tunesmith
