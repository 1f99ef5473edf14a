#include <troupe/core/host_memory.hpp>

#include <spdlog/fmt/fmt.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <troupe/core/error.hpp>

namespace troupe::detail {

HostMemory::HostMemory(std::size_t bytes)
    : bytes_(std::max<std::size_t>(bytes, 1)),
      start_(mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
  if (start_ == MAP_FAILED) {
    const std::string cause = std::generic_category().message(errno);
    fail(Error::out_of_memory, fmt::format("cannot reserve {} bytes of host memory: {}", bytes, cause));
  }
}

HostMemory::~HostMemory() { munmap(start_, bytes_); }

}  // namespace troupe::detail
