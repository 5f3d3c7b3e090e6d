#pragma once

#include <cstddef>
#include <functional>
#include <random>
#include <utility>
#include <vector>

#include "copies.hpp"
#include "tolerance.hpp"
#include "values.hpp"

namespace tunesmith {

namespace detail {

/// One argument of the candidates, and what is known of its contents.
struct Operand {
  Value value;
  Scalar scalar = Scalar::other;
  bool is_never_read = false;
  double low = 0, high = 0;  // unless equal: the kernel accepts any values between
};

/// Runs candidates on copies of the user's data, and holds their results to those of a reference.
///
/// The user's outputs may already hold the right values, which would hide what a candidate leaves
/// unwritten. So there is a second set of data, in which other values stand wherever that is safe.
class Comparison {
 public:
  /// Enqueues a candidate with these arguments.
  using Run = std::function<void(std::size_t, List<Value>)>;

  Comparison(cl_context context, cl_command_queue queue, std::vector<Operand> operands,
             const Checking& checking, Run run)
      : context_(context),
        queue_(queue),
        operands_(std::move(operands)),
        checking_(checking),
        run_(std::move(run)) {
    for (const Operand& operand : operands_) values_.push_back(stand_in(operand));
    for (Buffer& buffer : buffers_) buffer.poison = poison_for(buffer);
  }

  /// The arguments, freshly filled with the user's data.
  List<Value> restored() const {
    fill(given);
    return values_;
  }

  void take_as_reference(std::size_t candidate) {
    reference_ = candidate;
    for (DataSet data : data_sets()) {
      fill(data);
      run_(candidate, values_);
      for (Buffer& buffer : buffers_) buffer.wanted[data] = buffer.copy.read(queue_);
    }
  }

  bool agrees(std::size_t candidate) {
    for (DataSet data : data_sets()) {
      fill(data);
      run_(candidate, values_);
      std::vector<Bytes> found;  // all of them first, since finding the movement overwrites them
      for (const Buffer& buffer : buffers_) found.push_back(buffer.copy.read(queue_));
      for (std::size_t i = 0; i < found.size(); ++i) {
        const auto movement = [&]() -> const std::vector<double>& {
          if (buffers_[i].movement[data].empty()) find_movement(data);
          return buffers_[i].movement[data];
        };
        if (!tolerance(buffers_[i]).allows(found[i], buffers_[i].wanted[data], movement))
          return false;
      }
    }
    return true;
  }

 private:
  enum DataSet : std::size_t { given, poisoned };

  struct Buffer {
    Buffer(cl_context context, const Operand& it) : copy(context, it.value.memory()), operand(it) {}

    Copy copy;
    Operand operand;
    Bytes poison;  // empty where the user's data must stay
    Bytes wanted[2];
    std::vector<double> movement[2];
  };

  static cl_mem_flags flags_of(cl_mem memory) {
    return info<cl_mem_flags>(clGetMemObjectInfo, memory, CL_MEM_FLAGS);
  }

  /// One buffer that is passed twice gets one copy.
  Value stand_in(const Operand& operand) {
    const cl_mem memory = operand.value.memory();
    if (!memory || flags_of(memory) & CL_MEM_READ_ONLY) return operand.value;
    for (Buffer& buffer : buffers_) {
      if (buffer.copy.original() != memory) continue;
      Operand& known = buffer.operand;
      known.is_never_read = known.is_never_read && operand.is_never_read;
      if (known.low != operand.low || known.high != operand.high) known.low = known.high = 0;
      return buffer.copy.get();
    }
    return buffers_.emplace_back(context_, operand).copy.get();
  }

  /// Arbitrary values in a buffer of indices could crash the user's program.
  Bytes poison_for(const Buffer& buffer) {
    const Operand& it = buffer.operand;
    constexpr unsigned char large = 0x7A;  // in every type, and neither infinite nor NaN
    if (it.is_never_read || flags_of(buffer.copy.original()) & CL_MEM_WRITE_ONLY) {
      return Bytes(buffer.copy.bytes(), large);
    }
    if (it.low == it.high || it.scalar == Scalar::other) return {};
    Bytes bytes(buffer.copy.bytes());
    const Numbers numbers(it.scalar);
    std::uniform_real_distribution<double> draw(it.low, it.high);
    for (std::size_t i = 0; i < numbers.count(bytes); ++i) numbers.set(bytes, i, draw(random_));
    return bytes;
  }

  std::vector<DataSet> data_sets() const {
    for (const Buffer& buffer : buffers_) {
      if (!buffer.poison.empty()) return {poisoned, given};
    }
    return {given};
  }

  Tolerance tolerance(const Buffer& buffer) const { return {buffer.operand.scalar, checking_}; }

  void fill(DataSet data) const {
    for (const Buffer& buffer : buffers_) {
      if (data == poisoned && !buffer.poison.empty()) {
        buffer.copy.write(queue_, buffer.poison);
      } else {
        buffer.copy.restore(queue_);
      }
    }
  }

  void nudge(const Copy& copy, Scalar scalar) {
    if (!is_real(scalar)) return;
    Bytes content = copy.read(queue_);
    Tolerance(scalar, checking_).nudge(content, random_);
    copy.write(queue_, content);
  }

  /// Twice, since an element may stand still by chance.
  void find_movement(DataSet data) {
    for (int round = 0; round < 2; ++round) {
      fill(data);
      for (const Buffer& buffer : buffers_) nudge(buffer.copy, buffer.operand.scalar);
      std::vector<Value> values = values_;
      std::vector<Copy> read_only;
      for (std::size_t i = 0; i < values.size(); ++i) {
        const cl_mem memory = operands_[i].value.memory();
        if (!memory || memory != values[i].memory() || !is_real(operands_[i].scalar)) continue;
        read_only.emplace_back(context_, memory).restore(queue_);
        nudge(read_only.back(), operands_[i].scalar);
        values[i] = read_only.back().get();
      }
      run_(reference_, values);
      for (Buffer& it : buffers_) {
        if (!is_real(it.operand.scalar)) continue;
        tolerance(it).widen(it.movement[data], it.copy.read(queue_), it.wanted[data]);
      }
    }
  }

  cl_context context_;
  cl_command_queue queue_;
  std::vector<Operand> operands_;
  Checking checking_;
  Run run_;
  std::vector<Value> values_;
  std::vector<Buffer> buffers_;
  std::size_t reference_ = 0;
  std::minstd_rand random_;
};

}  // namespace detail

}  // namespace tunesmith
