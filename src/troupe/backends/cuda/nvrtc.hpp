// NVIDIA's run-time compiler, loaded when it is first needed.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <troupe/backends/source/compiler.hpp>

namespace troupe::detail::cuda {

/// The library is never unloaded. Any thread may use it.
class Nvrtc {
 public:
  /// Throws `no_compiler` if the dynamic loader cannot load that library.
  explicit Nvrtc(const std::string& library);

  /// Its major and minor version, times 1000 and 10 as in `CUDA_VERSION`.
  [[nodiscard]] int version() const { return version_; }
  /// Tells apart the updates of one version, for which NVRTC has no number.
  [[nodiscard]] std::uintmax_t file_bytes() const { return file_bytes_; }

  /// Returns a cubin, or throws `compile_error` with the compiler's text. Warnings go to the log.
  [[nodiscard]] std::string compile(const SourceFile& main, std::span<const SourceFile> headers,
                                    const std::vector<std::string>& options) const;

 private:
  // The signatures are written out, so that building troupe needs no part of NVRTC. A result of zero is success.
  using Program = struct Opaque*;
  using GetSize = int (*)(Program, std::size_t*);
  using GetBytes = int (*)(Program, char*);

  void require(int result) const;
  [[nodiscard]] std::string fetch(Program program, GetSize get_size, GetBytes get_bytes) const;

  const char* (*explain_)(int) = nullptr;
  int (*create_)(Program*, const char*, const char*, int, const char* const*, const char* const*) = nullptr;
  int (*destroy_)(Program*) = nullptr;
  int (*compile_)(Program, int, const char* const*) = nullptr;
  GetSize log_size_ = nullptr;
  GetBytes log_ = nullptr;
  GetSize cubin_size_ = nullptr;
  GetBytes cubin_ = nullptr;
  int version_ = 0;
  std::uintmax_t file_bytes_ = 0;
};

}  // namespace troupe::detail::cuda
