#include "entries.hpp"

#include <cstring>
#include <vector>

#include "compiler_variables.hpp"
#include "program_binaries.hpp"
#include "program_text.hpp"
#include "tracking/disk_cache.hpp"
#include "tracking/origins.hpp"

namespace interposer {
namespace {

/// The fields are the binary, and then the question, error code and bytes of each answer.
DiskCache build_cache() { return {"builds-1", std::uint64_t{512} << 20}; }

constexpr cl_uint no_argument_query = CL_KERNEL_ARG_NAME + 1;

/// Others may read or write files, as Intel's -s and AMD's -save-temps do.
bool is_plain(const tunesmith::detail::BuildOption& option) {
  return !option.flag.empty() || option.text == "-w" || option.text == "-Werror" ||
         option.text.rfind("-cl-", 0) == 0;
}

template <class Query, class... Subject>
void add_answer(DiskCache::Fields& fields, std::string question, Query query, Subject... subject) {
  size_t size = 0;
  cl_int code = query(subject..., 0, nullptr, &size);
  std::string bytes(code == CL_SUCCESS ? size : 0, '\0');
  if (!bytes.empty()) code = query(subject..., size, bytes.data(), nullptr);
  fields.insert(fields.end(), {std::move(question), std::to_string(code), std::move(bytes)});
}

void add_kernel_answers(DiskCache::Fields& fields, cl_kernel kernel, cl_uint place) {
  using namespace tunesmith::detail;
  const std::string name = info_text(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
  const auto count = info<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  // Also one index and one question that are invalid, for the driver's own error.
  for (cl_uint index = 0; index <= count; ++index) {
    for (cl_uint what = CL_KERNEL_ARG_ADDRESS_QUALIFIER; what <= no_argument_query; ++what) {
      add_answer(fields, argument_question(name, index, what), clGetKernelArgInfo, kernel, index,
                 what);
    }
  }
  fields.insert(fields.end(), {place_question(name), "0", std::to_string(place)});
  add_answer(fields, attributes_question(name), clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES);
}

}  // namespace

cl_int Answer::give(size_t room, void* answer, size_t* size) const {
  if (code != CL_SUCCESS) return code;
  if (answer && room < bytes.size()) return CL_INVALID_VALUE;
  if (answer) std::memcpy(answer, bytes.data(), bytes.size());
  if (size) *size = bytes.size();
  return CL_SUCCESS;
}

std::string build_question(cl_uint what) { return std::to_string(what); }

std::string place_question(const std::string& kernel) { return kernel + " place"; }

std::string attributes_question(const std::string& kernel) { return kernel + " attributes"; }

std::string argument_question(const std::string& kernel, cl_uint index, cl_uint what) {
  if (what < CL_KERNEL_ARG_ADDRESS_QUALIFIER || what > CL_KERNEL_ARG_NAME) what = no_argument_query;
  return kernel + ' ' + std::to_string(index) + ' ' + std::to_string(what);
}

std::string key_of_build(cl_device_id device, const std::string& source, const char* options) {
  using namespace tunesmith::detail;
  if (is_pyopencls(source)) return {};  // it has a random line, and a cache of its own
  const std::vector<BuildOption> words = read_options(options);
  if (!std::all_of(words.begin(), words.end(), is_plain)) return {};
  std::string texts = source;
  if (includes_files(source, options)) {
    const ProgramText whole = program_text(source, options);
    // The driver may find a file where we did not look.
    if (whole.doubt || includes_files(whole.source, {})) return {};
    (texts += '\0') += whole.source;
  }
  std::string key = build_key(device, texts, options) + compiler_variables();
  for (const char* changing : {"__DATE__", "__TIME", "__has_include"}) {
    if (key.find(changing) != key.npos) return {};
  }
  return key;
}

std::optional<BuildEntry> read_entry(const std::string& key) {
  DiskCache::Fields fields = build_cache().read(key);
  if (fields.size() % 3 != 1) return std::nullopt;
  BuildEntry entry{std::move(fields[0]), {}};
  for (size_t i = 1; i < fields.size(); i += 3) {
    entry.answers[fields[i]] = {std::atoi(fields[i + 1].c_str()), std::move(fields[i + 2])};
  }
  return entry;
}

void write_entry(const std::string& key, cl_program program, cl_device_id device) {
  DiskCache::Fields fields{tunesmith::detail::binary_for(program, device)};
  if (fields[0].empty()) return;
  for (const cl_uint what : {CL_PROGRAM_BUILD_OPTIONS, CL_PROGRAM_BUILD_LOG}) {
    add_answer(fields, build_question(what), clGetProgramBuildInfo, program, device, what);
  }
  add_answer(fields, build_question(CL_PROGRAM_KERNEL_NAMES), clGetProgramInfo, program,
             CL_PROGRAM_KERNEL_NAMES);
  cl_uint count = 0;
  tunesmith::check(clCreateKernelsInProgram(program, 0, nullptr, &count), "counting kernels");
  std::vector<cl_kernel> created(count);
  if (count)
    tunesmith::check(clCreateKernelsInProgram(program, count, created.data(), nullptr),
                     "creating kernels");
  const std::vector<tunesmith::KernelHandle> kernels(created.begin(), created.end());
  for (cl_uint i = 0; i < count; ++i) add_kernel_answers(fields, kernels[i].get(), i);
  build_cache().write(key, fields);
}

}  // namespace interposer
