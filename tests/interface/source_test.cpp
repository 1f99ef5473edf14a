// <troupe/troupe.hpp> with troupe::source: a pool that is compiled while the program runs.
#include <troupe/troupe.hpp>

#include "program.hpp"

namespace user {

struct Scale {
  int value;
};
struct Scaler {
  using Accepts = troupe::Messages<Scale>;
  int on(Scale scale);
};

namespace {

constexpr const char* kScalerText = R"(
  #include <scale.hpp>
  #include <troupe/actor.hpp>
  struct Scaler {
    using Accepts = troupe::Messages<Scale>;
    TROUPE_FN int on(Scale scale) { return FACTOR * scale.value; }
  };
  using Scalers = troupe::Pool<Scaler>;
)";

class SourceInterface : public Program {};
TROUPE_ON_EACH_BACKEND(SourceInterface);

TEST_P(SourceInterface, Compiling) {
  using Scalers = troupe::Pool<Scaler>;
  const std::filesystem::path include = folder.write("include/scale.hpp", "struct Scale { int value; };").parent_path();
  const troupe::Source text{
      .pool = "Scalers", .text = kScalerText, .file = {}, .include_folders = {include}, .definitions = {"FACTOR=2"}};
  const troupe::CacheOptions cache{.folder = folder / "cache", .limit = 16 * kMiB};
  if (GetParam() == "cpu") {
    EXPECT_EQ(error_of([&] { (void)troupe::compile<Scalers>(device(), text); }), Error::no_compiler);
    return;
  }
  try {
    const troupe::CompiledPool<Scalers> code = troupe::compile<Scalers>(device(), text, cache);
    EXPECT_TRUE(!code.cached() && troupe::compile<Scalers>(device(), text, cache).cached());
    EXPECT_EQ(runtime().ask(runtime().start(code).spawn_one<Scaler>(), Scale{3}), 6);
    EXPECT_EQ(runtime().start(code, {.processors = 1}).processors(), 1U);
  } catch (const troupe::Exception& error) {
    if (error.code() != Error::no_compiler) throw;
    GTEST_SKIP() << error.what();
  }
}

}  // namespace
}  // namespace user
