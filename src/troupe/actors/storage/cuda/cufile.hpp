// The cuFile library, loaded at run time. Nothing here calls the CUDA driver: the caller makes a context current.
#pragma once

#include <string>

#include <troupe/actors/storage/cuda/cufile_abi.hpp>
#include <troupe/kernels/base.hpp>

namespace troupe::detail::storage {

/// The library with its driver open. It is neither closed nor unloaded: the application may be using it too, and
/// closing it at exit would call CUDA after CUDA has gone. Any thread may use it.
class CuFile {
 public:
  /// Does not throw when the library is missing or does not start, so that one slow failure can be remembered.
  explicit CuFile(const std::string& library);

 private:
  friend class RegisteredFile;

  void start(const std::string& library);

  cufile::HandleRegister* register_ = nullptr;
  cufile::HandleDeregister* deregister_ = nullptr;
  cufile::Read* read_ = nullptr;
  std::string failure_;
};

/// A descriptor that cuFile has accepted. The library and the descriptor outlive it.
class RegisteredFile {
 public:
  /// Throws `file_error` if the library did not start or refuses the file.
  RegisteredFile(const CuFile& library, int descriptor);
  RegisteredFile(const RegisteredFile&) = delete;
  RegisteredFile& operator=(const RegisteredFile&) = delete;
  ~RegisteredFile();

  /// Returns the count, which is short only at the end of the file. Several threads may read. Throws `file_error`.
  u64 read(u64 offset, u64 bytes, std::byte* to) const;

 private:
  [[nodiscard]] bool ends_by(u64 offset) const;

  const CuFile& library_;
  int descriptor_;
  cufile::Handle handle_ = nullptr;
};

}  // namespace troupe::detail::storage
