// The embed program, run as a user would.
#include <sys/wait.h>

#include <iterator>
#include <sstream>

#include "bert_folder.hpp"
#include "scratch_file.hpp"

namespace tiny_bert {
namespace {

class EmbedCommand : public BertFolder {
 protected:
  struct Outcome {
    int status = -1;
    Rows embeddings;
    std::string errors;
  };

  /// Runs it in the model's folder, with the text on a pipe and in `ids.txt`. The arguments go to the shell as they
  /// are.
  Outcome run(const std::string& text, const std::string& arguments = "") {
    folder.write("ids.txt", text);
    const std::string command = "cd '" + folder.path().string() + "' && cat ids.txt | '" EMBED_COMMAND "' . --device " +
                                GetParam() + " >output 2>errors " + arguments;
    Outcome outcome;
    // NOLINTNEXTLINE(bugprone-command-processor,concurrency-mt-unsafe)
    if (const int status = std::system(command.c_str()); WIFEXITED(status)) outcome.status = WEXITSTATUS(status);
    std::ifstream output(folder / "output");
    for (std::string line; std::getline(output, line);) {
      std::istringstream numbers(line);
      outcome.embeddings.emplace_back(std::istream_iterator<double>(numbers), std::istream_iterator<double>());
    }
    std::getline(std::ifstream(folder / "errors"), outcome.errors, '\0');
    return outcome;
  }

  static void expect_refusal(const Outcome& outcome, const std::string& cause) {
    EXPECT_EQ(outcome.status, 1) << cause;
    EXPECT_THAT(outcome.embeddings, testing::IsEmpty());
    EXPECT_THAT(outcome.errors, HasSubstr(cause));
  }
};
TROUPE_ON_WEBGPU_TOO(EmbedCommand);

TEST_P(EmbedCommand, WritesAnEmbeddingForEachLine) {
  for (const auto& [arguments, dtype] : std::map<std::string, DType>{
           {"", DType::f32}, {"- --dtype f16", DType::f16}, {"ids.txt --dtype bf16 </dev/null", DType::bf16}}) {
    const Outcome outcome = run("1 2 49\n0\n", arguments);
    EXPECT_EQ(outcome.status, 0);
    // A WebGPU driver may remark on its own, and compile so slowly that the watchdog does.
    if (GetParam() != "webgpu") {
      EXPECT_EQ(outcome.errors, "");
    }
    ASSERT_THAT(outcome.embeddings, testing::ElementsAre(IsEmbeddingOf({1, 2, 49}, dtype), IsEmbeddingOf({0}, dtype)));
    EXPECT_EQ(testing::Value(outcome.embeddings[1], IsEmbeddingOf({0})), dtype == DType::f32) << arguments;
  }
}

TEST_P(EmbedCommand, ReadsIdsHoweverTheyWereSaved) {
  const std::string lines =
      "1 2 30\n  1\t2   30 \r\n1,2,30\r[1, 2, 30]\n\"[1, 2, 30]\"\n[ 1  2 30]\n\"1\";\"2\";\"30\";;\n1,2,30.0,,";
  for (const std::string& text : {"\xEF\xBB\xBF" + lines, as_utf16(lines + "\r\n\r\n,,\r\n", false)}) {
    const Outcome outcome = run(text);
    EXPECT_EQ(outcome.embeddings.size(), 8) << outcome.errors;
    EXPECT_THAT(outcome.embeddings, testing::Each(IsEmbeddingOf({1, 2, 30})));
  }
}

TEST_P(EmbedCommand, ABadLineIsRefusedWithItsNumberAndCause) {
  std::string too_long;
  for (std::size_t i = 0; i <= kPositions; ++i) too_long += "1 ";
  for (const auto& [line, cause] :
       std::map<std::string, std::string>{{"1 50", "the token id 50 is outside the vocabulary, 0 to 49"},
                                          {"-1", "the token id -1 is outside"},
                                          {"4294967297", "the token id '4294967297' is outside"},
                                          {too_long, "there are 71 token ids"},
                                          {"", "the line is empty"},
                                          {"\n\nhello", "the line is empty"},
                                          {"[]", "there are no token ids"},
                                          {"hello world", "'hello' is not a token id"},
                                          {"1 2.5", "'2.5' is not a token id"},
                                          {"1 2,3", "'1 2' is not a token id"},
                                          {"1,,3", "a token id is missing"},
                                          {"[1, 2,", "a bracket has no partner"},
                                          {"[[1], [2]]", "'[1]' is not a token id"},
                                          {"1,\"2,030\"", "'\"2' is not a token id"},
                                          {"PK\x03\x04", "this is not text"}}) {
    expect_refusal(run("1 2\n" + line + "\n3\n"), "standard input, line 2: " + cause);
  }
}

TEST_P(EmbedCommand, OtherFailuresAreNamed) {
  reference.parameters.at("encoder.layer.0.intermediate.dense.bias").values[0] = 1e5;
  save_weights();
  expect_refusal(run("1", "--dtype f16"), "line 1 is not finite");
  expect_refusal(run("\n"), "standard input: there are no token ids");
  expect_refusal(run("x", "ids.txt"), "ids.txt, line 1");
  expect_refusal(run("1", "absent.txt"), "absent.txt: No such file");
  expect_refusal(run("1", "."), "it is a directory, not a file of token ids");
  expect_refusal(run("1", "--memory 64KiB"), "memory");
  expect_refusal(run("1", ">/dev/full"), "cannot write");
  folder.write("model.safetensors", "version https://git-lfs.github.com/spec/v1\n");
  expect_refusal(run("1"), "Git LFS");
}

}  // namespace
}  // namespace tiny_bert
