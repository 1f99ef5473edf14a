#include <troupe/core/system.hpp>

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <thread>

#ifdef __linux__
#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#else
#include <sys/sysctl.h>
#endif

namespace troupe::detail {

void give_back_pages(std::span<std::byte> memory) {
  static const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  const std::size_t skip = -reinterpret_cast<std::uintptr_t>(memory.data()) % page;
  if (memory.size() >= skip + page) madvise(memory.data() + skip, (memory.size() - skip) / page * page, MADV_DONTNEED);
}

#ifdef __linux__

const char* environment_variable(const char* name) { return secure_getenv(name); }

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";  // Arm's kernels give no name.
}

// The process's mask and not the caller's: a thread that has pinned itself has not made the machine smaller.
unsigned usable_threads() {
  cpu_set_t allowed;
  if (sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0) return static_cast<unsigned>(CPU_COUNT(&allowed));
  return std::max(std::thread::hardware_concurrency(), 1U);
}

void name_this_thread(const char* name) { pthread_setname_np(pthread_self(), name); }

bool can_fence_all_threads() {
  static const bool registered = syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
  return registered;
}

// Once the process has registered, the call cannot fail.
void fence_all_threads() { syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0); }

bool is_in_memory(std::byte* page) {
  unsigned char state = 1;
  return mincore(page, 1, &state) != 0 || (state & 1) != 0;
}

// By its descriptor, since its name may now be another file's.
int reopen_for_direct_reads(int descriptor) {
  return ::open(("/proc/self/fd/" + std::to_string(descriptor)).c_str(), O_RDONLY | O_DIRECT | O_CLOEXEC);
}

timespec modified_at(const struct stat& status) { return status.st_mtim; }

#else  // macOS

const char* environment_variable(const char* name) { return issetugid() != 0 ? nullptr : std::getenv(name); }

std::string processor_name() {
  char name[256] = {};
  std::size_t size = sizeof name - 1;
  return sysctlbyname("machdep.cpu.brand_string", name, &size, nullptr, 0) == 0 ? name : "CPU";
}

unsigned usable_threads() { return std::max(std::thread::hardware_concurrency(), 1U); }
void name_this_thread(const char* name) { pthread_setname_np(name); }
bool can_fence_all_threads() { return false; }
void fence_all_threads() {}
bool is_in_memory(std::byte* /*page*/) { return true; }

int reopen_for_direct_reads(int /*descriptor*/) {
  errno = ENOTSUP;
  return -1;
}

timespec modified_at(const struct stat& status) { return status.st_mtimespec; }

#endif

}  // namespace troupe::detail
