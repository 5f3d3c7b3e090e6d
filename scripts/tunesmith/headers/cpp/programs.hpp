#pragma once

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "binaries.hpp"
#include "defines.hpp"
#include "kernels.hpp"
#include "opencl.hpp"

namespace tunesmith {

/// Builds each program once per context, device, source and options. Any thread may call it.
class ProgramCache {
 public:
  /// With a folder, binaries outlive the process.
  explicit ProgramCache(std::filesystem::path folder = {}) : folder_(std::move(folder)) {}

  /// Throws BuildError, with the log, at this and every later call if the source does not build.
  ProgramHandle build(cl_context context, cl_device_id device, std::string_view source,
                      std::string_view options = {}, const Defines& defines = {}) {
    std::string amended;
    if (!defines.empty()) source = amended = detail::with_defines(source, options, defines);
    const std::shared_ptr<Entry> entry = entry_for({context, device, options, source});
    const std::lock_guard<std::mutex> building(entry->mutex);
    if (!entry->program.get() && !entry->failure) {
      try {
        entry->program = load_or_compile(*entry, device);
        entry->built = true;
      } catch (const BuildError& error) {
        entry->failure = error;
      }
    }
    if (entry->failure) throw BuildError(entry->options, entry->failure->log, entry->failure->code);
    return entry->program;
  }

  ProgramHandle build(cl_context context, cl_device_id device, const Source& source,
                      std::string_view options = {}, const Defines& defines = {}) {
    return build(context, device, source.text(), options, defines);
  }

  /// Registers a source of the user's own. A later text for the same name replaces it.
  void add_source(const std::string& name, std::string text) {
    const std::lock_guard<std::mutex> lock(mutex_);
    sources_[name] = std::make_shared<const std::string>(std::move(text));
  }

  /// A registered source, or else the embedded one with this key.
  std::shared_ptr<const std::string> source(const std::string& name) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (const auto found = sources_.find(name); found != sources_.end()) return found->second;
    const Source* embedded = find_source(name);
    if (!embedded) throw Error("there is no source `" + name + "`; register it with add_source");
    return sources_[name] = std::make_shared<const std::string>(embedded->text());
  }

  /// The source and the options of a program, also of one that this cache loaded as a binary.
  std::pair<std::string, std::string> origin(cl_program program, cl_device_id device) const {
    {
      const std::lock_guard<std::mutex> lock(mutex_);
      for (const auto& [key, it] : entries_) {
        if (it->built && it->program.get() == program) return {it->source, it->options};
      }
    }
    std::vector<char> source =
        detail::info_list<char>(clGetProgramInfo, program, CL_PROGRAM_SOURCE);
    source.push_back('\0');
    return {source.data(),
            detail::info_text(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_OPTIONS)};
  }

  /// The number of programs that it holds.
  std::size_t size() const {
    const std::lock_guard<std::mutex> lock(mutex_);
    std::size_t count = 0;
    for (const auto& each : entries_) count += each.second->built;
    return count;
  }

  /// Forgets all programs. Handles stay valid; registered sources and files on disk stay too.
  void reset() {
    const std::lock_guard<std::mutex> lock(mutex_);
    entries_.clear();
  }

 private:
  // The views of a stored key point into its entry.
  using Key = std::tuple<cl_context, cl_device_id, std::string_view, std::string_view>;

  struct Entry {
    ContextHandle context;  // keeps its address from passing to another context
    std::string options, source;
    std::mutex mutex;
    ProgramHandle program;
    std::optional<BuildError> failure;
    std::atomic<bool> built{false};
  };

  std::shared_ptr<Entry> entry_for(const Key& key) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (const auto found = entries_.find(key); found != entries_.end()) return found->second;
    const auto& [context, device, options, source] = key;
    const auto entry = std::make_shared<Entry>();
    entry->context = ContextHandle::share(context);
    entry->options = options;
    entry->source = source;
    return entries_[{context, device, entry->options, entry->source}] = entry;
  }

  ProgramHandle load_or_compile(const Entry& entry, cl_device_id device) const {
    if (folder_.empty() || detail::includes_files(entry.source, entry.options)) {
      return compile(entry, device);
    }
    const detail::BinaryFile file(folder_, device, entry.source, entry.options);
    ProgramHandle program = file.load(entry.context.get(), entry.options);
    if (!program.get()) {
      program = compile(entry, device);
      file.store(program.get());
    }
    return program;
  }

  static ProgramHandle compile(const Entry& entry, cl_device_id device) {
    const char* text = entry.source.c_str();
    const std::size_t size = entry.source.size();
    cl_int code;
    ProgramHandle program(clCreateProgramWithSource(entry.context.get(), 1, &text, &size, &code));
    check(code, "clCreateProgramWithSource");
    code = clBuildProgram(program.get(), 1, &device, entry.options.c_str(), nullptr, nullptr);
    if (code == CL_BUILD_PROGRAM_FAILURE || code == CL_INVALID_BUILD_OPTIONS) {
      throw BuildError(
          entry.options,
          detail::info_text(clGetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG),
          code);
    }
    check(code, "clBuildProgram");
    return program;
  }

  const std::filesystem::path folder_;
  mutable std::mutex mutex_;
  std::map<Key, std::shared_ptr<Entry>> entries_;
  std::map<std::string, std::shared_ptr<const std::string>> sources_;
};

}  // namespace tunesmith
