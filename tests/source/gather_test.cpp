// Reading a source and its headers.
#include <sys/stat.h>

#include <troupe/backends/source/gather.hpp>
#include <troupe/backends/source/includes.hpp>

#include "backends/on_each_backend.hpp"
#include "fake_compiler.hpp"
#include "scratch_folder.hpp"

namespace {

using testing::EndsWith;
using troupe::Error;

std::string renamed(std::string_view text) {
  return troupe::detail::rename_includes(
      text, [](std::string_view name, bool quoted) { return (quoted ? "near/" : "far/") + std::string(name); });
}

TEST(Includes, AreFoundHoweverTheyAreSpaced) {
  EXPECT_EQ(renamed("#include<a>\n\t# include \"b\" // c\n"), "#include\"far/a\"\n\t# include \"near/b\" // c\n");
  EXPECT_EQ(renamed("/* \n */ #/**/include \\\n <a//b>\n"), "/* \n */ #/**/include \\\n \"far/a//b\"\n");
  EXPECT_EQ(renamed("#if __has_include (<a>)\n"), "#if __has_include (\"far/a\")\n");
  for (const std::string before :
       {"#error don't\n", "f(1'000, \"/*\");\n", "f('\"', \"/*\");\n", "// /*\n", "R\"(\")\"\n"}) {
    EXPECT_EQ(renamed(before + "#include <a>\n"), before + "#include \"far/a\"\n");
  }
}

TEST(Includes, InCommentsAndLiteralsStayText) {
  for (const char* text : {"// #include <a>\n", "// \\\n#include <a>\n", "/*\n#include <a>\n*/\n",
                           "/*/\n#include <a>\n", "\"\\\n#include <a>\"\n", "u8R\"x()\"\n#include <a>\n)x\"\n",
                           "#define M(include) #include\n", "\"__has_include(<a>)\"\n", "\"\\", "#"}) {
    EXPECT_EQ(renamed(text), text);
  }
}

TEST(Includes, ThatAMacroNamesBecomeErrors) {
  EXPECT_THAT(renamed("#include RULES\n"), testing::AllOf(testing::StartsWith("#error "), EndsWith(" RULES\n")));
}

class Gathering : public testing::Test {
 protected:
  std::vector<std::string> texts_of(const troupe::Source& source) {
    std::vector<std::string> texts;
    for (const auto& file : troupe::detail::gather(source, compiler).files) texts.push_back(file.text);
    return texts;
  }
  auto reading(const troupe::Source& source) {
    return [this, source] { texts_of(source); };
  }

  ScratchFolder folder;
  FakeCompiler compiler;
};

TEST_F(Gathering, LooksBesideTheFileThenAmongTheSuppliedThenInTheFolders) {
  for (const char* name : {"main/a", "main/b", "more/a", "more/b", "more/c", "more/supplied"}) folder.write(name, name);
  const auto file = folder.write("main/main", "#include \"a\"\n#include <b>\n#include \"c\"\n#include <supplied>\n");
  EXPECT_THAT(texts_of({.pool = "P", .file = file, .include_folders = {folder / "more"}}),
              testing::ElementsAre(EndsWith("<supplied>\n"), EndsWith("\nmain/a\n"), EndsWith("\nmore/b\n"),
                                   EndsWith("\nmore/c\n")));
}

TEST_F(Gathering, AFileHasOneNameByEveryPathAndInACycle) {
  const auto header = folder.write("sub/a", "#include \"../main\"");
  std::filesystem::create_symlink(header, folder / "link");
  const auto file = folder.write("main", "#include \"sub/a\"\n#include \"link\"\n#include <" + header.string() + ">");
  const std::string first = "#include \"troupe_source/1\"\n";
  EXPECT_THAT(texts_of({.pool = "P", .file = file}),
              testing::ElementsAre(EndsWith(first + first + first), EndsWith("#include \"troupe_source/0\"\n")));
}

TEST_F(Gathering, MarksAndLineEndsMakeNoDifference) {
  const auto saved_as = [&](const char* bytes) { return texts_of({.pool = "P", .file = folder.write("a", bytes)}); };
  const auto plain = saved_as("#pragma once\n#define A \\\n  1\n");
  EXPECT_EQ(saved_as("\xEF\xBB\xBF#pragma once\r\n#define A \\\r\n  1\r\n"), plain);
  EXPECT_EQ(saved_as("#pragma once\r#define A \\\r  1"), plain);
}

TEST_F(Gathering, SaysWhatIsWrongWithAFile) {
  const auto file = [&](const std::filesystem::path& path) { return reading({.pool = "P", .file = path}); };
  EXPECT_THAT(file(folder.write("wide", std::string_view("\xFF\xFE;\0", 4))),
              FailsWith(Error::invalid_argument, "UTF-16"));
  EXPECT_THAT(file(folder / "{absent}"), FailsWith(Error::file_error, "{absent}: No such file"));
  EXPECT_THAT(file(folder.path()), FailsWith(Error::file_error, "directory"));
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(file(folder / "pipe"), FailsWith(Error::file_error, "not a regular file"));
  EXPECT_THAT(reading({.pool = "P", .text = "a", .include_folders = {folder / "absent"}}),
              FailsWith(Error::file_error, "absent is not a folder"));
}

TEST_F(Gathering, RefusesOversizeInputWithoutReadingIt) {
  std::filesystem::resize_file(folder.write("huge", ""), std::uintmax_t{1} << 36);
  EXPECT_THAT(reading({.pool = "P", .file = folder.write("a", "#include \"huge\"")}),
              FailsWith(Error::file_error, "the limit is 16777216"));
  EXPECT_THAT(reading({.pool = "P", .text = std::string(troupe::detail::kMaxSourceBytes + 1, ' ')}),
              FailsWith(Error::invalid_argument, "16 MiB"));
}

TEST_F(Gathering, NamesAndDefinitionsCannotBringCodeWithThem) {
  EXPECT_THAT(reading({.pool = "P"}), FailsWith(Error::invalid_argument, "either text or a file"));
  EXPECT_THAT(reading({.pool = "P", .text = "a", .file = "a"}), FailsWith(Error::invalid_argument, "either"));
  for (const char* pool : {"", "P; int a", "P\n#include <a>", "{0}"}) {
    EXPECT_THAT(reading({.pool = pool, .text = "a"}), FailsWith(Error::invalid_argument, "Source::pool")) << pool;
  }
  for (const char* definition : {"", "=1", "-I/usr", "A=1\n#include <a>"}) {
    EXPECT_THAT(reading({.pool = "P", .text = "a", .definitions = {definition}}),
                FailsWith(Error::invalid_argument, "NAME=value"))
        << definition;
  }
  EXPECT_THAT(texts_of({.pool = "P", .file = folder.write("a\"\\\n", "b")}).at(0), EndsWith("/a\\\"\\\\?\"\nb\n"));
}

}  // namespace
