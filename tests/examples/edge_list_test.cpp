#include "edge_list.hpp"

#include <gmock/gmock.h>

#include <stdexcept>

#include "scratch_file.hpp"

namespace {

using Edges = std::vector<EdgeLine>;
using testing::HasSubstr;

Edges read(const std::string& content) { return read_edge_list(ScratchFile(content).path()); }

std::string refusal(const std::filesystem::path& file) {
  try {
    read_edge_list(file);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(EdgeList, ReadsEachFormOfTheSameGraph) {
  for (const char* form : {
           "1 2 2.5\n2 3\n",
           "\xEF\xBB\xBF# graph\r\n\r\n1\t2\t2.5\r\n  2 \t 3  ",
           "% graph\r1 2 25e-1 # first\r2 3 +1\r",
           "\"source\",\"target\",\"weight\"\n\"1\",\"2\",\"2.5\"\n,,\n2, 3,\n",
           "sep=;\nFromNodeId;ToNodeId;Cost (km)\n1;2;2,5\n2;3;1\n",
           "From node\tTo node\tWeight\n1\t2\t2,5\n2\t3\n",
           "weight,target,source\n2.5,2,1\n,3,2\n",
           ",node_1,node_2,label,weight\n0,1,2,\"a, b\",2.5\n1,2,3,c,1\n",
           "1 2 {'weight': 2.5}\n2 3 {}\n",
           "% asym positive\n% 2 3 3\n1 2 2.5 1167609600\n2 3 1 1167609601\n",
           "c roads, in km\np sp 3 2\nc\na 1 2 2.5\nc more\na 2 3 1\n",
           "%%MatrixMarket matrix coordinate real general\n% sym\n3 3 2\n1 2 2.5\n2 3 1.0e+00\n",
       }) {
    EXPECT_EQ(read(form), (Edges{{1, 2, 2.5}, {2, 3, 1}})) << form;
  }
}

TEST(EdgeList, AddsTheReverseWhereTheFileSaysItIsSymmetric) {
  for (const char* form : {
           "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n",
           "% sym unweighted\n2 1\n3 3\n",
           "p edge 3 2\ne 2 1\ne 3 3\n",
           "Source,Target,Type\n2,1,Undirected\n3,3,Directed\n",
       }) {
    EXPECT_EQ(read(form), (Edges{{2, 1, 1}, {1, 2, 1}, {3, 3, 1}})) << form;
  }
}

TEST(EdgeList, KeepsExtremeValuesExactly) {
  EXPECT_EQ(read("0 18446744073709551615 9007199254740992\n007 7 0\n1 1 18446744073709551616\n"),
            (Edges{{0, UINT64_MAX, 0x1p53}, {7, 7, 0}, {1, 1, 0x1p64}}));
}

TEST(EdgeList, TakesNoWeightFromATimestampColumn) {
  EXPECT_EQ(read("src,dst,timestamp\n1,2,1167609600\n"), (Edges{{1, 2, 1}}));
}

TEST(EdgeList, FindsNoEdgesInAFileOfComments) {
  EXPECT_EQ(read(""), Edges{});
  EXPECT_EQ(read("# nothing\n\n"), Edges{});
}

TEST(EdgeList, NamesTheBadLineAndItsCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1 2\r\n\r\n3\r\n", "line 3: expected 'from to [weight]'"},
      {"1 2 3 4\n", "line 1: expected 'from to [weight]'"},
      {"alice bob\n1 2\n", "line 1: 'alice' is not a vertex id"},
      {"x 2\n1 2\n", "line 1: 'x' is not a vertex id"},
      {"1 x\n1 2\n", "line 1: 'x' is not a vertex id"},
      {"-1 -2\n1 2\n", "line 1: '-1' is not a vertex id"},
      {"1 2\nfrom to\n", "line 2: 'from' is not a vertex id"},
      {"1 2\nc 3\n", "line 2: 'c' is not a vertex id"},
      {"c 3\n1 2\n", "line 2: expected 'p sp VERTICES EDGES'"},
      {"1 +2\n", "line 1: '+2' is not a vertex id"},
      {"1 2.0\n", "line 1: '2.0' is not a vertex id"},
      {"1,000 2,000\n", "line 1: '000 2' is not a vertex id"},
      {"1 18446744073709551616\n", "line 1: the vertex id '18446744073709551616' does not fit in 64 bits"},
      {"1,,2\n", "line 1: a vertex id is missing"},
      {"1\t2\t3\n1\t\t3\n", "line 2: a field between two tabs is empty"},
      {"1 2 -3\n", "line 1: the weight '-3' is negative"},
      {"1 2 3km\n", "line 1: the weight '3km' is not a number"},
      {"1\t2\t#N/A\n", "line 1: '#N/A' is a spreadsheet's error"},
      {"1 2 nan\n", "line 1: the weight 'nan' is not a finite"},
      {"1 2 1e999\n", "line 1: the weight '1e999' is not a finite"},
      {"1 2 9007199254740993\n", "line 1: the weight '9007199254740993' is too large"},
      {"1;2;1,500\n", "line 1: the weight '1,500' may be a fraction or thousands"},
      {"from,to,rating\n1,2,3\n", "line 1: the column 'rating' may or may not be the weight"},
      {"\"1,2\n", "line 1: a quote is not closed"},
      {"p sp 3 2\na 1 2 1\n", "line 2: the file ends after 1 of its 2 edges"},
      {"p sp 3 1\na 1 2 1\na 2 3 1\n", "line 3: there are more edges"},
      {"p sp 3 1\na 1 4 1\n", "line 2: a vertex lies beyond"},
      {"%%MatrixMarket matrix array real general\n", "line 1: of Matrix Market's forms"},
      {"%%MatrixMarket matrix coordinate real general\n2 3 1\n", "line 2: expected the size of a square matrix"},
      {"% bip unweighted\n1 1\n", "line 1: a bipartite"},
      {"PK\x03\x04", "line 1: this is not text"},
      {as_utf16("1 2\n3 4", false) + "5", "line 2: the UTF-16 text is damaged"},
      {"1 2\n" + std::string(200'000, '7'), "line 2: the line is longer than"},
  };
  for (const auto& [content, cause] : cases) {
    const ScratchFile file(content);
    EXPECT_THAT(refusal(file.path()), testing::StartsWith(file.path().string() + ": " + cause));
  }
}

TEST(EdgeList, CountsLinesAcrossReads) {
  std::string content;
  for (int line = 0; line < 70'000; ++line) content += "1 2\r\n";
  EXPECT_THAT(refusal(ScratchFile(content + "bad").path()), HasSubstr("line 70001: "));
}

TEST(EdgeList, RefusesGzipThatIsCutShort) {
  const ScratchFile file("1 2\n2 3\n", ScratchFile::Packing::gzip);
  std::filesystem::resize_file(file.path(), std::filesystem::file_size(file.path()) - 4);
  EXPECT_THAT(refusal(file.path()), HasSubstr("the gzip data is damaged or cut short"));
}

TEST(EdgeList, RefusesWhatIsNoFileOfText) {
  EXPECT_EQ(refusal("no such file"), "no such file: No such file or directory");
  EXPECT_EQ(refusal("."), ".: it is a directory, not an edge list");
  EXPECT_THAT(refusal("/dev/zero"), HasSubstr("line 1: the line is longer than"));
}

}  // namespace
