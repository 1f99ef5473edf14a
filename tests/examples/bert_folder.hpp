// The fixture of the embed example's tests: a tiny BERT in a folder, as the storage actor saves it.
#pragma once

#include <nlohmann/json.hpp>
#include <troupe/storage.hpp>

#include "actors/tensor/workshop.hpp"
#include "source/scratch_folder.hpp"
#include "tiny_bert.hpp"

namespace tiny_bert {

using testing::HasSubstr;
using troupe::DType;

class BertFolder : public workshop::Workshop {
 protected:
  void SetUp() override {
    Workshop::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    save_config();
    save_weights();
  }

  troupe::Storage& storage() {
    if (!storage_) storage_.emplace(runtime(), troupe::StorageOptions{.processors = 1, .staging_bytes = 1 << 20});
    return *storage_;
  }

  /// The changes are a JSON merge patch, in which null removes a key.
  void save_config(const std::string& changes = "{}") const {
    nlohmann::json config{{"model_type", "bert"},       {"hidden_act", "gelu"},
                          {"vocab_size", kVocabulary},  {"max_position_embeddings", kPositions},
                          {"type_vocab_size", 2},       {"num_hidden_layers", kLayers},
                          {"hidden_size", kWidth},      {"num_attention_heads", kHeads},
                          {"layer_norm_eps", kEpsilon}, {"intermediate_size", kInner}};
    config.merge_patch(nlohmann::json::parse(changes));
    folder.write("config.json", config.dump());
  }
  void save_weights(DType dtype = DType::f32) {
    troupe::Tensors tensors;
    for (const auto& [name, parameter] : reference.parameters) {
      tensors[name] = floats(parameter.values, *troupe::Shape::of(parameter.shape), dtype);
    }
    storage().save(folder / "model.safetensors", tensors);
    for (const auto& [name, tensor] : tensors) compute().free(tensor);
  }

  Ids random_ids(std::size_t length) {
    Ids ids(length);
    std::ranges::generate(ids, [&] { return static_cast<std::int32_t>(between(0, kVocabulary - 1)); });
    return ids;
  }
  /// Matches an embedding of those ids, whose elements are about 1/8.
  [[nodiscard]] auto IsEmbeddingOf(const Ids& ids, DType coarsest = DType::f32) const {
    const double room = coarsest == DType::f32 ? 2e-6 : coarsest == DType::f16 ? 2e-3 : 1.5e-2;
    return testing::Pointwise(testing::DoubleNear(room), reference.embed(ids));
  }

  Reference reference;
  ScratchFolder folder;

 private:
  std::optional<troupe::Storage> storage_;
};

}  // namespace tiny_bert
