#include <troupe/backends/cuda/nvrtc.hpp>

#include <dlfcn.h>
#include <spdlog/logger.h>

#include <algorithm>
#include <filesystem>

#include <troupe/core/error.hpp>
#include <troupe/core/log.hpp>

namespace troupe::detail::cuda {
namespace {

constexpr int kOutOfMemory = 1;
constexpr int kInvalidOption = 5;
constexpr int kBuiltinsFailed = 7;

template <class Function>
void find_function(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function == nullptr) fail(Error::no_compiler, fmt::format("the NVRTC library lacks {}", name));
}

}  // namespace

Nvrtc::Nvrtc(const std::string& library) {
  void* const handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    const char* const why = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps this text for each thread.
    fail(Error::no_compiler, fmt::format("install NVRTC, or add its folder to LD_LIBRARY_PATH ({})", why));
  }
  int (*get_version)(int*, int*) = nullptr;
  find_function(handle, "nvrtcVersion", get_version);
  find_function(handle, "nvrtcGetErrorString", explain_);
  find_function(handle, "nvrtcCreateProgram", create_);
  find_function(handle, "nvrtcDestroyProgram", destroy_);
  find_function(handle, "nvrtcCompileProgram", compile_);
  find_function(handle, "nvrtcGetProgramLogSize", log_size_);
  find_function(handle, "nvrtcGetProgramLog", log_);
  find_function(handle, "nvrtcGetCUBINSize", cubin_size_);
  find_function(handle, "nvrtcGetCUBIN", cubin_);

  int major = 0;
  int minor = 0;
  require(get_version(&major, &minor));
  version_ = 1000 * major + 10 * minor;

  Dl_info place{};
  if (dladdr(reinterpret_cast<void*>(get_version), &place) == 0) return;
  const std::filesystem::path path = place.dli_fname;
  std::error_code error;
  file_bytes_ = std::filesystem::file_size(path, error);
  // NVRTC opens its other half by name alone, which fails if it was itself found by the program's own search path.
  dlopen((path.parent_path() / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor)).c_str(), RTLD_LAZY);
}

void Nvrtc::require(int result) const {
  if (result != 0) fail(Error::no_compiler, fmt::format("NVRTC failed with {}", explain_(result)));
}

std::string Nvrtc::fetch(Program program, GetSize get_size, GetBytes get_bytes) const {
  std::size_t size = 0;
  require(get_size(program, &size));
  std::string bytes(size, '\0');
  if (size != 0) require(get_bytes(program, bytes.data()));
  return bytes;
}

std::string Nvrtc::compile(const SourceFile& main, std::span<const SourceFile> headers,
                           const std::vector<std::string>& options) const {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const SourceFile& header : headers) {
    names.push_back(header.name.c_str());
    texts.push_back(header.text.c_str());
  }
  std::vector<const char*> arguments(options.size());
  std::ranges::transform(options, arguments.begin(), [](const std::string& option) { return option.c_str(); });

  Program program = nullptr;
  require(create_(&program, main.text.c_str(), main.name.c_str(), static_cast<int>(names.size()), texts.data(),
                  names.data()));
  const std::unique_ptr<Program, decltype(destroy_)> destroyer(&program, destroy_);
  const int result = compile_(program, static_cast<int>(arguments.size()), arguments.data());

  std::string log = fetch(program, log_size_, log_);
  log.erase(log.find_last_not_of(std::string_view("\n\0", 2)) + 1);
  if (result == kOutOfMemory || result == kInvalidOption || result == kBuiltinsFailed) {
    fail(Error::no_compiler, fmt::format("NVRTC failed with {}: {}", explain_(result), log));
  }
  if (result != 0) fail(Error::compile_error, log.empty() ? explain_(result) : log);
  if (!log.empty()) logger()->warn("{}", log);
  return fetch(program, cubin_size_, cubin_);
}

}  // namespace troupe::detail::cuda
