// The thin layer over the operating system: every call that Linux has and POSIX lacks.
#pragma once

#include <sys/stat.h>

#include <cerrno>
#include <cstddef>
#include <span>
#include <string>

namespace troupe::detail {

/// Makes a system call again for as long as a signal interrupts it.
template <class Call>
auto uninterrupted(Call call) {
  for (;;) {
    if (const auto result = call(); result != -1 || errno != EINTR) return result;
  }
}

/// Null if it is not set, or the program has more rights than whoever started it.
const char* environment_variable(const char* name);

std::string processor_name();
/// How many hardware threads the process may use.
unsigned usable_threads();
void name_this_thread(const char* name);

/// The first call may take milliseconds.
bool can_fence_all_threads();
/// Has the effect of a full fence at some point in every thread of the process. Only where the call above is true.
void fence_all_threads();

/// Lets the system have the whole pages within that anonymous memory. They may then hold anything.
void give_back_pages(std::span<std::byte> memory);
/// Whether a page of a mapped file is in memory. True if the system does not tell.
bool is_in_memory(std::byte* page);

/// A new descriptor of the same file, whose reads pass the page cache; or -1, with `errno` set.
int reopen_for_direct_reads(int descriptor);
timespec modified_at(const struct stat& status);

}  // namespace troupe::detail
