// `troupe load`: flags, exit codes and JSON keys.
#include <troupe/troupe.hpp>

#include "cli/run_troupe.hpp"
#include "json_keys.hpp"
#include "source/scratch_folder.hpp"

namespace user {
namespace {

class LoadCommandInterface : public testing::Test {
 protected:
  void SetUp() override {
    const std::string header = R"({"w":{"dtype":"F32","shape":[1],"data_offsets":[0,4]},)"
                               R"("n":{"dtype":"U8","shape":[9],"data_offsets":[4,13]}})";
    folder.write("model.safetensors",
                 static_cast<char>(header.size()) + std::string(7, '\0') + header + "abcd123456789");
  }
  Outcome load(const std::string& flags) { return run_troupe("load '" + folder.path().string() + "' " + flags); }

  ScratchFolder folder;
};

TEST_F(LoadCommandInterface, FlagsAndExitCodes) {
  for (const char* good :
       {"", "--help", "--device cpu --cast bf16 --via page_cache", "--device cpu --cast f16 --via direct",
        "--device cpu --cast f32 --via gpudirect --only w --only n"}) {
    EXPECT_EQ(load(good).status, 0) << good;
  }
  for (const std::string backend : {"cuda", "webgpu"}) {
    EXPECT_EQ(load("--device " + backend).status, troupe::is_available(backend) ? 0 : 1) << backend;
  }
  EXPECT_EQ(load("--only absent").status, 1);
  for (const char* bad : {"--cast i8", "--via post", "--device abacus"}) EXPECT_EQ(load(bad).status, 2) << bad;
  EXPECT_EQ(run_troupe("load").status, 2);
}

TEST_F(LoadCommandInterface, Json) {
  Json report = Json::parse(load("--json --device cpu --via page_cache --only n").output);
  expect_keys(report, "device bytes seconds paths refused metadata tensors");
  expect_keys(report["paths"], "page_cache");
  Json& tensor = report["tensors"][0];
  EXPECT_TRUE(tensor["name"] == "n" && tensor["dtype"] == "U8" && tensor["shape"][0] == 9);
  EXPECT_TRUE(tensor["crc32"] == 0xCBF43926);
}

}  // namespace
}  // namespace user
