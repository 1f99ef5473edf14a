// Finding and running the programs for CAF and Erlang.
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <memory>
#include <sstream>
#include <system_error>

#include "../timing.hpp"
#include "contender.hpp"

namespace bench::field {
namespace {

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
    const int error = posix_spawn(&id_, arguments[0], &actions, nullptr, arguments.data(), environ);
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

  [[nodiscard]] std::string next_line() const {
    const double deadline_us = now_us() + kLimitSeconds * 1e6;
    for (std::string line;;) {
      pollfd output{output_, POLLIN, 0};
      const int ready = poll(&output, 1, static_cast<int>(std::max(deadline_us - now_us(), 0.0) / 1e3));
      if (ready == 0) throw std::runtime_error("no answer within " + std::to_string(kLimitSeconds) + " s");
      if (ready < 0 && errno == EINTR) continue;
      char letter = 0;
      if (ready < 0 || read(output_, &letter, 1) != 1) throw std::runtime_error("it ended without an answer");
      if (letter == '\n') return line;
      line += letter;
    }
  }

 private:
  pid_t id_ = 0;
  int output_ = -1;
};

/// Looks beside this program and then on the PATH. Empty if the file is in neither.
std::filesystem::path locate(const std::string& name) {
  std::filesystem::path beside = std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
  if (std::filesystem::is_regular_file(beside)) return beside;
  const char* path = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe): nothing sets variables
  std::istringstream folders(path != nullptr ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::filesystem::path file = std::filesystem::path(folder) / name;
    if (std::error_code unreadable; std::filesystem::is_regular_file(file, unreadable)) return file;
  }
  return {};
}

Peer find_caf(const std::string& threads) {
  const std::string program = locate("field_caf");
  return {"caf",
          program.empty() ? "field_caf was not found; it is built where libcaf-dev 0.17 is installed" : "",
          {{program, threads, "nap"}, {program, threads, "spin"}},
          {}};
}

Peer find_erlang(const std::string& threads) {
  const std::string erl = locate("erl");
  const std::filesystem::path module = locate("field_erlang.beam");
  return {"erlang",
          erl.empty() || module.empty() ? "erl or field_erlang.beam was not found; both need erlang-base" : "",
          {{erl, "+S", threads + ":" + threads, "+P", "2000000", "+sbwt", "very_long", "-noinput", "-pa",
            module.parent_path(), "-run", "field_erlang", "main"}},
          {Program::ping_pong, Program::ring, Program::crowd}};
}

}  // namespace

std::vector<Peer> find_peers(unsigned threads) {
  return {find_caf(std::to_string(threads)), find_erlang(std::to_string(threads))};
}

Runs on_peer(std::vector<std::string> command, const Work& work, std::string& version) {
  command.insert(command.end(), {name_of(work.program), std::to_string(work.copies), std::to_string(work.members),
                                 std::to_string(work.rounds), std::to_string(work.seed), std::to_string(kMostRuns)});
  const auto process = std::make_shared<Process>(std::move(command));
  version = process->next_line();
  return [process] {
    std::istringstream line(process->next_line());
    Outcome outcome{};
    if (!(line >> outcome.us >> outcome.answer)) throw std::runtime_error("it printed: " + line.str());
    return outcome;
  };
}

}  // namespace bench::field
