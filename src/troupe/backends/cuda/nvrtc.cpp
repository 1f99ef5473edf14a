#include <troupe/backends/cuda/nvrtc.hpp>

#include <dlfcn.h>
#include <spdlog/logger.h>

#include <algorithm>
#include <filesystem>

#include <troupe/core/error.hpp>
#include <troupe/core/log.hpp>
#include <troupe/core/shared_library.hpp>

namespace troupe::detail::cuda {
namespace {

constexpr int kOutOfMemory = 1;
constexpr int kInvalidOption = 5;
constexpr int kBuiltinsFailed = 7;

}  // namespace

Nvrtc::Nvrtc(const std::string& library) {
  const SharedLibrary loaded(library, Error::no_compiler, "the NVRTC library",
                             "install NVRTC, or add its folder to LD_LIBRARY_PATH");
  int (*get_version)(int*, int*) = nullptr;
  loaded.find("nvrtcVersion", get_version);
  loaded.find("nvrtcGetErrorString", explain_);
  loaded.find("nvrtcCreateProgram", create_);
  loaded.find("nvrtcDestroyProgram", destroy_);
  loaded.find("nvrtcCompileProgram", compile_);
  loaded.find("nvrtcGetProgramLogSize", log_size_);
  loaded.find("nvrtcGetProgramLog", log_);
  loaded.find("nvrtcGetCUBINSize", cubin_size_);
  loaded.find("nvrtcGetCUBIN", cubin_);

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
