// docs/storage.md.
// begin: load
#include <troupe/storage.hpp>  // Link troupe::storage.
// end: load

#include "page.hpp"

namespace manual {
namespace {

using ManualStorage = Page;
TROUPE_ON_EACH_BACKEND(ManualStorage);

void save_a_tiny_gpt2(const troupe::Device& device) {
  troupe::Runtime runtime{device, kSmall};
  const auto weights = runtime.allocate<float>(4);
  runtime.write(weights, std::array{1.F, 2.F, -1.F, 0.5F});
  std::filesystem::create_directory("gpt2");
  troupe::Storage(runtime).save("gpt2/model.safetensors",
                                {{"wte.weight", troupe::Tensor(weights.bytes(), troupe::DType::f32, {2, 2})}});
}

TEST_P(ManualStorage, ALoadCastsItsTensors) {
  const troupe::Device& device = this->device();
  save_a_tiny_gpt2(device);
  // begin: load
  troupe::Runtime runtime{device, {.memory_limit = std::size_t{2} << 30}};  // The model must fit under it.
  troupe::Storage storage{runtime};
  troupe::Model model = storage.load("gpt2", {.cast = troupe::DType::bf16});
  troupe::Tensor embedding = model.at("wte.weight");  // Waits for this one alone.
  // end: load
  EXPECT_EQ(embedding.dtype(), troupe::DType::bf16);
  EXPECT_THAT(runtime.read(embedding.view<std::uint16_t>()), ElementsAre(0x3f80, 0x4000, 0xbf80, 0x3f00));
}

TEST_P(ManualStorage, AnActorReadsToTheEndOfAFile) {
  troupe::Runtime runtime{device(), kSmall};
  troupe::Storage storage{runtime, {.cache_bytes = 1 << 20}};
  const auto page = runtime.allocate<char>(16);
  const auto readers = runtime.start<Cast>().spawn<Reader>(1, page);
  runtime.tell(readers[0], Fetch{storage.open(folder.write("words", "hello, world")), 7});
  ASSERT_TRUE(eventually([&] { return runtime.read(readers)[0].filled == 5; }));
  EXPECT_STREQ(runtime.read(page).data(), "world");
}

}  // namespace
}  // namespace manual
