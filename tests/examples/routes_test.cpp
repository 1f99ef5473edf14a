// The routes program, run as a user would.
#include <sys/wait.h>

#include <cstdio>
#include <fstream>
#include <map>
#include <sstream>

#include "core/stage.hpp"
#include "scratch_file.hpp"

namespace cast {
namespace {

using testing::HasSubstr;
using Distances = std::map<u64, double>;

struct Outcome {
  int status = -1;
  std::string output;
  std::string errors;

  /// Fails the test unless the output is only `vertex distance` lines.
  [[nodiscard]] Distances distances() const {
    Distances found;
    std::istringstream text(output);
    for (std::pair<u64, double> line; text >> line.first >> line.second;) found.insert(line);
    EXPECT_EQ(found.size(), std::ranges::count(output, '\n')) << output.substr(0, 200);
    return found;
  }
};

/// An edge list with scattered 64-bit ids, and its distances from the start of the first edge.
std::pair<std::string, Distances> make_graph(u64 vertices, u64 edges) {
  std::string text;
  std::multimap<u64, std::pair<u64, u64>> leaving;
  for (u64 i = 0; i < edges; ++i) {
    const u64 from = mix(i == 0 ? 0 : mix(3 * i) % vertices);
    const u64 to = mix(mix(3 * i + 1) % vertices);
    const u64 weight = mix(3 * i + 2) % 100;
    text += std::to_string(from) + '\t' + std::to_string(to) + '\t' + std::to_string(weight) + '\n';
    leaving.emplace(from, std::pair(to, weight));
  }
  Distances distances;
  for (std::multimap<u64, u64> frontier{{0, mix(0)}}; !frontier.empty();) {
    const auto [distance, vertex] = *frontier.begin();
    frontier.erase(frontier.begin());
    if (!distances.emplace(vertex, distance).second) continue;
    for (auto [edge, end] = leaving.equal_range(vertex); edge != end; ++edge) {
      frontier.emplace(distance + edge->second.second, edge->second.first);
    }
  }
  return {text, distances};
}

class Routes : public OnEachBackend {
 protected:
  /// The arguments go to the shell as they are.
  static Outcome run(const std::string& edges, const std::string& arguments) {
    const ScratchFile file(edges);
    const std::string errors_path = file.path().string() + ".errors";
    const std::string command = "'" ROUTES_COMMAND "' '" + file.path().string() + "' --device " + GetParam() + " " +
                                arguments + " 2>'" + errors_path + "'";
    Outcome outcome;
    FILE* const pipe = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
    if (pipe == nullptr) return outcome;
    for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) outcome.output += static_cast<char>(c);
    if (const int status = pclose(pipe); WIFEXITED(status)) outcome.status = WEXITSTATUS(status);
    std::getline(std::ifstream(errors_path), outcome.errors, '\0');
    std::filesystem::remove(errors_path);
    return outcome;
  }

  static void expect_refusal(const Outcome& outcome, const std::string& cause) {
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.output, "");
    EXPECT_THAT(outcome.errors, HasSubstr(cause));
  }
};
TROUPE_ON_EACH_BACKEND(Routes);

TEST_P(Routes, PrintsTheVerticesReachedFromTheChosenOne) {
  const std::string edges = "# from to weight\n5 6 4\n5 7\n7 6 1.5\n6 6\n9 5 0\n6 18446744073709551615 2\n";
  const Outcome from_first = run(edges, "--print");
  EXPECT_EQ(from_first.status, 0);
  EXPECT_EQ(from_first.output, "5 0\n6 2.5\n7 1\n18446744073709551615 4.5\n");
  EXPECT_EQ(from_first.errors, "");
  EXPECT_EQ(run(edges, "--print --from 18446744073709551615").output, "18446744073709551615 0\n");
}

TEST_P(Routes, ReportsItsFiguresAndChecksItself) {
  const Outcome outcome = run(make_graph(500, 3000).first, "");
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  for (const char* word : {"actors", "messages", "rate", "ask", "new edge", "match Boost.Graph's Dijkstra"}) {
    EXPECT_THAT(outcome.output, HasSubstr(word));
  }
  EXPECT_THAT(outcome.output, HasSubstr(device().name));
}

TEST_P(Routes, BadInputIsRefusedWithItsCause) {
  expect_refusal(run("1 2\n\n2 x\n", "--print"), "line 3");
  expect_refusal(run("1 2\n18446744073709551616 1\n", "--print"), "line 2");
  expect_refusal(run("1 2\n2 3 -1\n", "--print"), "line 2");
  expect_refusal(run("", "--print"), "no edges");
  expect_refusal(run("1 2\n", "--print --from 3"), "no vertex 3");
  expect_refusal(run("1 2\n", "--print --from -1"), "--from");
}

TEST_P(Routes, UnderAnyCeilingItIsRightOrSaysThatMemoryIsShort) {
  const auto [edges, expected] = make_graph(10'000, 60'000);
  ASSERT_GT(expected.size(), 9000);
  expect_refusal(run(edges, "--print --memory 1MiB"), "too small");
  for (const std::string ceiling : {"2MiB", "3MiB", "4MiB", "5MiB"}) {
    const Outcome outcome = run(edges, "--print --memory " + ceiling);
    if (outcome.status == 0) {
      EXPECT_TRUE(outcome.distances() == expected) << ceiling;
    } else {
      expect_refusal(outcome, "too small");
    }
  }
  EXPECT_TRUE(run(edges, "--print").distances() == expected);
}

}  // namespace
}  // namespace cast
