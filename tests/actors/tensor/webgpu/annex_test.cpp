// Which side has each byte, against a plain array.
#include <troupe/backends/webgpu/annex.hpp>

#include <thread>
#include <troupe/actors/tensor/kernel_source.hpp>

#include "actors/tensor/workshop.hpp"

namespace workshop {
namespace {

using troupe::detail::webgpu::Annex;

class Annexes : public Workshop {
 protected:
  static constexpr u64 kBytes = 200'000;

  /// Takes random turns on both sides within one stretch, whose neighbours may be another thread's.
  static void wander(Annex& annex, std::vector<std::byte>& host, u64 begin, u64 end, u64 seed) {
    std::mt19937_64 draws(seed);
    std::vector<std::byte> model(kBytes);
    for (int turn = 0; turn < 400; ++turn) {
      const u64 bytes = draws() % (turn % 2 == 0 ? 12 : end - begin);
      const u64 place = draws() % (end - begin - bytes + 1);
      const u64 first = turn % 3 == 0 ? begin + place % 8 * (place / 8 != 0 ? 1 : 0) : begin + place;
      const auto wanted = std::span(model).subspan(first, bytes);
      const auto own = std::span(host).subspan(first, bytes);
      std::vector<std::byte> there(bytes);
      switch (draws() % 5) {
        case 0: annex.discard(first, bytes); [[fallthrough]];
        case 1:
          ASSERT_EQ(annex.fetch(first, bytes), Error::none);
          annex.begin_writing(first, bytes);
          static_cast<void>(annex.send(first, bytes));  // It must not take what is being written.
          std::ranges::generate(wanted, [&] { return static_cast<std::byte>(draws()); });
          std::ranges::copy(wanted, own.begin());
          annex.end_writing(first, bytes);
          break;
        case 2: ASSERT_EQ(annex.send(first, bytes), Error::none); break;
        case 3:
          ASSERT_EQ(annex.fetch(first, bytes), Error::none);
          ASSERT_TRUE(std::ranges::equal(own, wanted)) << "on the host in turn " << turn;
          break;
        default:
          const auto lock = annex.take_turn();
          annex.supply(first, bytes);
          annex.segments.each_part(first, bytes, [&](WGPUBuffer buffer, u64 at, u64 home, u64 size) {
            annex.queue.read_back(buffer, at, std::span(there).subspan(home - first, size));
          });
          ASSERT_TRUE(std::ranges::equal(there, wanted)) << "on the GPU in turn " << turn;
      }
    }
  }
};
TROUPE_ON_MACHINES(Annexes, "webgpu_cut");

TEST_P(Annexes, EachSideSeesTheLastWriteOfEveryByte) {
  std::vector<std::byte> host(kBytes);
  Annex annex(device(), host.data(), kBytes);
  const std::jthread other([&] { wander(annex, host, 100'001, kBytes, 1); });
  wander(annex, host, 0, 100'001, 2);
}

TEST_P(Annexes, TheWgslOfAKernelNeedsOnlyItsBindings) {
  const Sample a = sample(DType::f32, {70, 36}, {.dense = true});
  const Sample b = sample(DType::f32, {36, 65}, {.dense = true});
  const Expr left = troupe::input(DType::f32, {70, 36});
  const Expr right = troupe::input(DType::f32, {36, 65});
  const std::string text =
      troupe::kernel_source({left, right}, matmul(left, right) * 2, troupe::Architecture::apple).text;
  EXPECT_THAT(text, testing::HasSubstr("0 is tensor 2.\n// Binding 1 is tensor 0.\n// Binding 2 is tensor 1.\n"
                                       "// Dispatch 4 by 1 workgroups."));
  Annex annex(device(), nullptr, kBytes);
  const troupe::detail::webgpu::Bound buffers{annex.segments.scratch(0), annex.segments.scratch(1),
                                              annex.segments.scratch(2)};
  const Floats inputs[] = {compute().read(a.tensor), compute().read(b.tensor)};
  for (int i = 0; i < 2; ++i) annex.queue.upload(buffers[1 + i], 0, std::as_bytes(std::span(inputs[i])));
  annex.queue.add({annex.pipelines.find("given", [&] { return std::string(text); }), buffers, 4, 0}, {});
  Floats got(70 * 65);
  annex.queue.read_back(buffers[0], 0, std::as_writable_bytes(std::span(got)));
  const Exact scale = product_of({}, a.exact.magnitudes(), b.exact.magnitudes());
  expect(floats(got, {70, 65}) / 2, product_of({}, a.exact, b.exact), 1e-6, &scale);
}

}  // namespace
}  // namespace workshop
