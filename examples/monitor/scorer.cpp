#include "scorer.hpp"

#include "weights.hpp"

namespace monitor {

// Answers leave in order, so all wait for each score: an eighth of an H100 serves a third more events than 4 SMs do.
Scorer::Scorer(troupe::Runtime& runtime)
    : runtime_(runtime),
      storage_(runtime, {.processors = 1, .threads = 1, .staging_bytes = 1 << 20}),
      compute_(runtime,
               {.processors = runtime.device().backend != "cuda" ? 1 : std::max(1U, runtime.device().processors / 8)}) {
}

void Scorer::record() {
  const troupe::Tensors toy = upload_toy();
  const auto linear = [&](const troupe::Expr& x, const std::string& layer) {
    const auto part = [&](const std::string& name) { return troupe::weight(name, toy.at(name)); };
    return matmul(x, transpose(part(layer + ".weight"))) + part(layer + ".bias");
  };
  const troupe::Expr features = troupe::input(troupe::DType::f32, {1, Features::kCount});
  program_ =
      compute_.record({features}, {sigmoid(linear(relu(linear(features, "hidden")), "output"))}, {.max_batch = 64});
  runtime_.name("model", program_);
}

void Scorer::recover() { program_ = runtime_.find<troupe::Program>("model"); }

void Scorer::use(const std::filesystem::path& path) {
  compute_.swap(program_, path.empty() ? upload_toy() : load_model(runtime_, storage_, path).on_device.tensors());
}

troupe::Tensors Scorer::upload_toy() {
  troupe::Tensors tensors;
  toy_weights().each([&](const char* name, const troupe::Shape& shape, std::span<float> values) {
    tensors[name] = compute_.upload(values, troupe::DType::f32, shape);
  });
  return tensors;
}

}  // namespace monitor
