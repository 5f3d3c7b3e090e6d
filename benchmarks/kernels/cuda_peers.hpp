// The peers on an NVIDIA device: cuBLAS and a device copy. They run on CUDA's first device.
#pragma once

#include <memory>

#include "contender.hpp"

class Cuda {
 public:
  Cuda(const std::string& cudart, const std::string& cublas) : runtime_(cudart), blas_(cublas) {
    // Its default mathematics mode keeps full fp32, without TF32.
    blas_("cublasCreate_v2", &handle_);
  }

  // It has no plain sum and no convolution.
  static bool has_routine(const Task& task) {
    return task.kernel != "reduction" && task.kernel != "convolution";
  }

  Contender cublas(const Task& task) const {
    const Memory first = upload(task.inputs.front()), output = upload(task.output);
    const Memory second = task.inputs.size() > 1 ? upload(task.inputs.back()) : first;
    // cuBLAS is column-major, so it sees each of our matrices transposed.
    const auto enqueue = [=, kernel = task.kernel, size = task.size] {
      constexpr int as_is = 0, transposed = 1;
      const float one = 1, zero = 0, alpha = Task::alpha;
      const auto at = [&](const char* name) { return static_cast<int>(size.at(name)); };
      if (kernel == "gemm") {
        blas_("cublasSgemm_v2", handle_, as_is, as_is, at("n"), at("m"), at("k"), &one, second.get(),
              at("n"), first.get(), at("k"), &zero, output.get(), at("n"));
      } else if (kernel == "gemv") {
        blas_("cublasSgemv_v2", handle_, transposed, at("n"), at("m"), &one, first.get(), at("n"),
              second.get(), 1, &zero, output.get(), 1);
      } else if (kernel == "transpose") {
        blas_("cublasSgeam", handle_, transposed, as_is, at("h"), at("w"), &one, first.get(),
              at("w"), &zero, output.get(), at("h"), output.get(), at("h"));
      } else {
        blas_("cublasSaxpy_v2", handle_, at("n"), &alpha, first.get(), 1, output.get(), 1);
      }
    };
    const auto read = [=, count = task.output.size()] {
      Floats values(count);
      runtime_("cudaMemcpy", values.data(), output.get(), count * sizeof(float), any_direction);
      return values;
    };
    return {"cuBLAS", enqueue, [this] { finish(); }, read};
  }

  Contender copy(const Task& task) const {
    const Floats values(task.traffic / 2 / sizeof(float), 1.0f);
    const std::size_t bytes = values.size() * sizeof(float);
    const auto enqueue = [=, from = upload(values), to = allocate(bytes)] {
      runtime_("cudaMemcpy", to.get(), from.get(), bytes, any_direction);
    };
    return {"CUDA copy", enqueue, [this] { finish(); }, {}};
  }

 private:
  using Memory = std::shared_ptr<void>;

  static constexpr int any_direction = 4;  // cudaMemcpyDefault

  Memory allocate(std::size_t bytes) const {
    void* memory = nullptr;
    runtime_("cudaMalloc", &memory, bytes);
    return Memory(memory, [this](void* done) { runtime_("cudaFree", done); });
  }

  Memory upload(const Floats& values) const {
    const Memory memory = allocate(values.size() * sizeof(float));
    runtime_("cudaMemcpy", memory.get(), values.data(), values.size() * sizeof(float), any_direction);
    return memory;
  }

  void finish() const { runtime_("cudaDeviceSynchronize"); }

  Library runtime_, blas_;
  void* handle_ = nullptr;
};
