#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <stdexcept>

#include "edge_list.hpp"
#include "scratch_file.hpp"

namespace {

// The same cases on every run, unless RC_PARAMS asks for others.
class EdgeListProperty : public testing::Test {
 protected:
  void SetUp() override { setenv("RC_PARAMS", "seed=2718 max_success=500", 0); }  // NOLINT(concurrency-mt-unsafe)
};

template <class... Texts>
std::string one_of(const Texts&... texts) {
  return *rc::gen::elementOf(std::vector<std::string>{texts...});
}

std::string shortest_text(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
}

TEST_F(EdgeListProperty, AnyGraphComesBackFromAnySpelling) {
  EXPECT_TRUE(rc::check([](const std::vector<std::tuple<std::uint64_t, std::uint64_t, std::uint32_t>>& rows) {
    const std::string gap = one_of(" ", "\t", "   ", ",", ", ", ";");
    const std::string end = one_of("\n", "\r\n", "\r");
    const std::string quote = one_of("", "\"");
    std::string text = one_of("", "# made up" + end, "from" + gap + "to" + gap + "weight" + end);
    std::vector<EdgeLine> edges;
    for (const auto& [from, to, thousandths] : rows) {
      const bool weighted = thousandths % 3 != 0;
      edges.push_back({from, to, weighted ? thousandths / 1000.0 : 1});
      text += one_of("", "", end, "% remark" + end) + quote + std::to_string(from) + quote + gap + std::to_string(to);
      text += (weighted ? gap + shortest_text(edges.back().weight) : "") + end;
    }
    if (!rows.empty() && *rc::gen::arbitrary<bool>()) text.resize(text.size() - end.size());

    const ScratchFile file(one_of(text, "\xEF\xBB\xBF" + text, as_utf16(text, false), as_utf16(text, true)),
                           *rc::gen::element(ScratchFile::Packing::plain, ScratchFile::Packing::gzip));
    RC_ASSERT(read_edge_list(file.path()) == edges);
  }));
}

TEST_F(EdgeListProperty, AnyTextGivesSoundEdgesOrNamesALine) {
  const std::vector<std::string> pieces{"1", "20", "1 2", " ",    "\t", ",", ";",  "\"", "\n", "\n",   "\r",
                                        "-", ".",  "e",   "from", "to", "%", "c ", "a ", "{}", "p sp "};
  EXPECT_TRUE(rc::check([&pieces] {
    std::string text;
    const auto chosen = *rc::gen::scale(0.15, rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces)));
    for (const std::string& piece : chosen) text += piece;
    try {
      for (const EdgeLine& edge : read_edge_list(ScratchFile(text).path())) RC_ASSERT(edge.weight >= 0);
    } catch (const std::runtime_error& error) {
      RC_ASSERT(std::string(error.what()).find(": line ") != std::string::npos);
    }
  }));
}

}  // namespace
