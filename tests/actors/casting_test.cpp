// Casts during a load, and where the bytes land.
#include "actors/floats.hpp"
#include "actors/library.hpp"

namespace library {
namespace {

class Casting : public Library {
 protected:
  /// Every value of a narrow format. For F32: at each exponent and each place of rounding, the tie and its neighbours.
  Stored hard_cases(const FloatFormat& format) {
    std::string bytes;
    const auto add = [&](std::uint32_t bits) { bytes.append(reinterpret_cast<const char*>(&bits), format.bytes()); };
    for (std::uint32_t bits = 0; format.bytes() < 4 && bits >> 8 * format.bytes() == 0; ++bits) add(bits);
    for (std::uint32_t top = 0; format.bytes() == 4 && top < 512; ++top) {
      for (std::uint32_t place = 12; place <= 23; ++place) {
        for (const std::uint32_t above : {0U, 2U << place, ~0U, static_cast<std::uint32_t>(random())}) {
          const std::uint32_t tie = (above >> place | 1) << place;
          for (const std::uint32_t near : {tie - 1, tie, tie + 1}) add(top << 23 | (near & 0x7F'FFFF));
        }
      }
    }
    return {name_of(format.dtype), format.dtype, {bytes.size() / format.bytes()}, bytes};
  }

  void check_a_random_load() {
    const FloatFormat& target = kFloatFormats[random() % 3];
    std::vector<Stored> tensors;
    std::vector<const FloatFormat*> formats;
    troupe::LoadOptions load{.cast = target.dtype, .via = random() % 2 != 0 ? DiskPath::direct : DiskPath::page_cache};
    std::map<std::string, std::pair<View<std::byte>, std::size_t>> guarded;
    const bool many = random() % 4 == 0;
    for (std::size_t i = many ? 600 : 1 + random() % 12; i != 0; --i) {
      const FloatFormat* format = formats.emplace_back(random() % 4 != 0 ? &kFloatFormats[random() % 8] : nullptr);
      const std::uint64_t elements = random() % (std::uint64_t{2} << random() % (many ? 6 : 17));
      const std::string name =
          tensors
              .emplace_back(random_tensor(std::to_string(i), format != nullptr ? format->dtype : DType::i8, elements))
              .name;
      if (random() % (many ? 20 : 2) != 0) continue;
      const std::size_t width = format != nullptr ? target.bytes() : 1;
      const std::size_t before = random() % 20 * width;
      guarded[name] = {buffer_with(std::string(before + elements * width + 20, '#')), before};
      load.into[name] = guarded[name].first.subview(before, elements * width);
    }
    const Model model = storage().load(write_model(tensors, random() % 16), load);
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      const Stored& stored = tensors[i];
      const std::string got = bytes_in(model.at(stored.name).view());
      if (formats[i] != nullptr) {
        ASSERT_EQ(miscast(*formats[i], stored.bytes, target, got), "") << stored.name;
      } else {
        ASSERT_TRUE(same_bytes(got, stored.bytes)) << stored.name;
      }
      if (!guarded.contains(stored.name)) continue;
      const auto [whole, before] = guarded[stored.name];
      ASSERT_TRUE(same_bytes(bytes_in(whole), std::string(before, '#') + got + std::string(20, '#'))) << stored.name;
      runtime().free(whole);
    }
    model.unload();
  }
};
TROUPE_ON_WEBGPU_TOO(Casting);

TEST_P(Casting, EveryNarrowValueAndEveryKindOfTieRoundsToNearestEvenSmall) {
  std::vector<Stored> tensors;
  for (const FloatFormat& format : kFloatFormats) tensors.push_back(hard_cases(format));
  const fs::path path = write_model(tensors, 3);
  for (const FloatFormat& target : std::span(kFloatFormats).first(3)) {
    const Model model = storage().load(path, {.cast = target.dtype});
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      const Tensor tensor = model.at(tensors[i].name);
      EXPECT_EQ(tensor.dtype(), target.dtype);
      EXPECT_EQ(miscast(kFloatFormats[i], tensors[i].bytes, target, bytes_in(tensor.view())), "")
          << tensors[i].name << " to " << name_of(target.dtype);
    }
  }
}

TEST_P(Casting, OtherDtypesStayAsStoredAndAreNoTarget) {
  const std::vector<Stored> tensors{random_tensor("ids", DType::i64, 9), random_tensor("exact", DType::f64, 9),
                                    random_tensor("packed", DType::f4, 10)};
  const fs::path path = write_model(tensors);
  expect_loaded(storage().load(path, {.cast = DType::bf16}), tensors);
  EXPECT_THAT([&] { return storage().load(path, {.cast = DType::i8}); },
              FailsWith(Error::invalid_argument, "not to I8"));
}

TEST_P(Casting, AnyTensorsAtAnyOffsetsLandWhereTheyShouldAndNowhereElseSmall) {
  for (int round = 0; round < 24 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    check_a_random_load();
  }
}

}  // namespace
}  // namespace library
