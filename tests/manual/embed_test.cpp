// docs/embed.md, with a tiny BERT in the place of the published one.
// begin: embed
#include "embed/model.hpp"
// end: embed

#include <nlohmann/json.hpp>

#include "examples/tiny_bert.hpp"
#include "page.hpp"

namespace manual {
namespace {

using ManualEmbed = Page;
TROUPE_ON_EACH_BACKEND(ManualEmbed);

void save_as_minilm(const tiny_bert::Reference& bert, const troupe::Device& device) {
  using namespace tiny_bert;
  std::filesystem::create_directory("minilm");
  std::ofstream("minilm/config.json") << nlohmann::json{
      {"model_type", "bert"},       {"hidden_act", "gelu"},
      {"vocab_size", kVocabulary},  {"max_position_embeddings", kPositions},
      {"type_vocab_size", 2},       {"num_hidden_layers", kLayers},
      {"hidden_size", kWidth},      {"num_attention_heads", kHeads},
      {"layer_norm_eps", kEpsilon}, {"intermediate_size", kInner}};
  troupe::Runtime runtime{device, kSmall};
  troupe::Tensors tensors;
  for (const auto& [name, parameter] : bert.parameters) {
    const auto values = runtime.allocate<float>(parameter.values.size());
    runtime.write(values, parameter.values);
    tensors[name] = {values.bytes(), troupe::DType::f32, *troupe::Shape::of(parameter.shape)};
  }
  troupe::Storage(runtime).save("minilm/model.safetensors", tensors);
}

TEST_P(ManualEmbed, TheEmbeddingMatchesFloat64) {
  const tiny_bert::Reference bert;
  save_as_minilm(bert, device());
  const tiny_bert::Ids ids{1, 42, 7, 2};
  troupe::Runtime runtime{device(), kSmall};
  // begin: embed
  troupe::Storage storage{runtime};
  troupe::Compute compute{runtime};
  embed::Model model{runtime, storage, compute, "minilm", troupe::DType::f16};
  std::vector<float> embedding = model.embed(ids);  // Such as 101, 7592, 2088, 102.
  // end: embed
  EXPECT_THAT(embedding, testing::Pointwise(testing::DoubleNear(2e-3), bert.embed(ids)));
}

}  // namespace
}  // namespace manual
