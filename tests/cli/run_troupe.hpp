// Runs the troupe command as a user would.
#pragma once

#include <sys/wait.h>

#include <cstdio>
#include <string>

struct Outcome {
  int status = -1;
  std::string output;  ///< Standard output and standard error together.
};

/// Both strings go to the shell as they are; `environment` is a list of NAME=value.
inline Outcome run_troupe(const std::string& arguments, const std::string& environment = "") {
  Outcome outcome;
  const std::string command = environment + " '" TROUPE_COMMAND "' 2>&1 " + arguments;
  FILE* const pipe = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  if (pipe == nullptr) return outcome;
  for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) outcome.output += static_cast<char>(c);
  if (const int status = pclose(pipe); WIFEXITED(status)) outcome.status = WEXITSTATUS(status);
  return outcome;
}
