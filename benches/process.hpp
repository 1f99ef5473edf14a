// Runs another program, such as a peer that a benchmark compares with.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include "timing.hpp"

namespace bench {

/// A child whose output is read by the line. The destructor kills it, which spares it ending a million actors.
class Process {
 public:
  explicit Process(std::vector<std::string> command) {
    std::vector<char*> arguments(command.size() + 1);
    std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    const int error = posix_spawnp(&id_, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    output_ = ends[0];
    if (error == 0) return;
    close(output_);
    throw std::system_error(error, std::generic_category(), "cannot start " + command[0]);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
    close(output_);
  }

  [[nodiscard]] std::string next_line(int limit_seconds) const {
    const double deadline_us = now_us() + limit_seconds * 1e6;
    for (std::string line;;) {
      pollfd output{output_, POLLIN, 0};
      const int ready = poll(&output, 1, static_cast<int>(std::max(deadline_us - now_us(), 0.0) / 1e3));
      if (ready == 0) throw std::runtime_error("no answer within " + std::to_string(limit_seconds) + " s");
      if (ready < 0 && errno == EINTR) continue;
      char letter = 0;
      if (ready < 0 || read(output_, &letter, 1) != 1) throw std::runtime_error("it ended without an answer");
      if (letter == '\n') return line;
      line += letter;
    }
  }

  /// Waits for it to end. It is left for the destructor to reap, so that its id is not reused before then.
  [[nodiscard]] bool succeeds() const {
    siginfo_t end{};
    return TEMP_FAILURE_RETRY(waitid(P_PID, static_cast<id_t>(id_), &end, WEXITED | WNOWAIT)) == 0 &&
           end.si_code == CLD_EXITED && end.si_status == 0;
  }

 private:
  pid_t id_ = 0;
  int output_ = -1;
};

}  // namespace bench
