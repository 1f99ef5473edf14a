#include <troupe/actors/storage/cuda/cufile.hpp>

#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

#include <troupe/core/error.hpp>
#include <troupe/core/shared_library.hpp>

namespace troupe::detail::storage {
namespace {

std::string cufile_error_text(ssize_t error) {
  switch (error) {
#define TROUPE_CUFILE_CASE(name, number, cause) \
  case number: return cause " (CU_FILE_" #name ", " #number ")";
    TROUPE_CUFILE_ERRORS(TROUPE_CUFILE_CASE)
#undef TROUPE_CUFILE_CASE
    default: return fmt::format("error {}; see cufile.log", error);
  }
}

std::string cufile_status_text(cufile::Status status) {
  const std::string text = cufile_error_text(status.error);
  return status.error == cufile::kCudaFailed ? fmt::format("{} with CUDA error {}", text, status.cuda_result) : text;
}

std::string cufile_read_text(ssize_t result, int system_error) {
  if (result == 0) return "it gave nothing before the end of the file";
  if (result > 0) return fmt::format("it claims {} bytes, which is more than was asked for", result);
  if (result != -1) return cufile_error_text(-result);
  if (system_error == 0) return "it gave no cause; see cufile.log";
  if (system_error > cufile::kErrorBase) return cufile_error_text(system_error);
  return std::generic_category().message(system_error);
}

}  // namespace

CuFile::CuFile(const std::string& library) {
  failure_ = failure_of([&] { start(library); });
}

void CuFile::start(const std::string& library) {
  const SharedLibrary file(library, Error::file_error, "the cuFile library",
                           "install cuFile, or add its folder to LD_LIBRARY_PATH");
  cufile::DriverOpen* open_driver = nullptr;
  file.find("cuFileDriverOpen", open_driver);
  file.find("cuFileHandleRegister", register_);
  file.find("cuFileHandleDeregister", deregister_);
  file.find("cuFileRead", read_);

  const cufile::Status status = open_driver();
  // The application may have opened it first.
  if (status.error == cufile::kSuccess || status.error == cufile::kAlreadyOpen) return;
  fail(Error::file_error, "cuFileDriverOpen failed: " + cufile_status_text(status));
}

RegisteredFile::RegisteredFile(const CuFile& library, int descriptor) : library_(library), descriptor_(descriptor) {
  if (!library.failure_.empty()) fail(Error::file_error, library.failure_);
  cufile::Description description;
  description.file.descriptor = descriptor;
  const cufile::Status status = library.register_(&handle_, &description);
  if (status.error != cufile::kSuccess) {
    fail(Error::file_error, "cuFileHandleRegister failed: " + cufile_status_text(status));
  }
}

RegisteredFile::~RegisteredFile() { library_.deregister_(handle_); }

bool RegisteredFile::ends_by(u64 offset) const {
  struct stat facts{};
  return fstat(descriptor_, &facts) == 0 && static_cast<u64>(facts.st_size) <= offset;
}

u64 RegisteredFile::read(u64 offset, u64 bytes, std::byte* to) const {
  u64 done = 0;
  // The file's size tells the end from a short read, since what cuFile returns at the end is not documented.
  while (done < bytes && !ends_by(offset + done)) {
    errno = 0;
    // The last argument is only for memory that was registered with cuFile.
    const ssize_t count = library_.read_(handle_, to + done, bytes - done, static_cast<off_t>(offset + done), 0);
    const int system_error = errno;
    if (count == -1 && system_error == EINTR) continue;
    if (count <= 0 || static_cast<u64>(count) > bytes - done) {
      fail(Error::file_error,
           fmt::format("cuFileRead failed at byte {}: {}", offset + done, cufile_read_text(count, system_error)));
    }
    done += static_cast<u64>(count);
  }
  return done;
}

}  // namespace troupe::detail::storage
