// Writes a shader: the files of `wgsl/`, and before them the functions that depend on its dtypes and its formula.
#include <spdlog/fmt/fmt.h>

#include <troupe/actors/tensor/webgpu/shader.hpp>
#include <troupe/backends/webgpu/bindings.hpp>
#include <wgsl_texts.hpp>

namespace troupe::detail::tensor {
namespace {

static_assert(sizeof(Parameters) <= webgpu::kParameterBytes && kPosition == webgpu::kBindings);
// `product.wgsl` gives each thread one block of each input, and shuffles with masks.
static_assert(kShaderTile.rows == kShaderTile.columns && kShaderTile.rows == 2 * kShaderTile.depth &&
              kShaderTile.stages == 2 && (kShaderTile.rows & (kShaderTile.rows - 1)) == 0);
static_assert(sizeof(float) * kShaderTile.stages * kShaderTile.depth * (kShaderTile.rows + kShaderTile.columns) <=
              least(kShaderTile.shared_bytes, webgpu::kWorkgroupBytes));

bool has(u8 operands, u32 number) { return (operands >> number & 1) != 0; }

const char* half_name(DType dtype) { return dtype == DType::f16 ? "f16" : "bf16"; }

/// An element's bits, the same as a signed or unsigned `Long`, its value, and a run of up to four with zeros after.
std::string input_functions(const Shader& shader, u32 number) {
  const DType dtype = shader.dtypes[number];
  const u32 bits = bits_of(dtype);
  const bool is_present = has(shader.present, number);
  const bool in_fours = has(shader.in_fours, number);
  const bool is_signed = dtype == DType::i8 || dtype == DType::i16 || dtype == DType::i32 || dtype == DType::i64;
  const std::string raw = !is_present || in_fours ? "Long()"
                          : bits == 64            ? "Long(in{n}[2u * i], in{n}[2u * i + 1u])"
                          : bits == 32 ? "Long(in{n}[i], 0u)"
                                       : "Long(extractBits(in{n}[i / {each}u], i % {each}u * {bits}u, {bits}u), 0u)";
  const std::string whole =
      !is_signed || bits == 64
          ? "return bits{n}(i);"
          : "let x = extractBits(i32(bits{n}(i).x), 0u, {bits}u); return Long(u32(x), u32(x >> 31u));";
  const std::string value = dtype == DType::f32       ? "float_from(bits{n}(i).x)"
                            : is_cast_target(dtype)   ? "from_{half}(bits{n}(i).x)"
                            : dtype == DType::boolean ? "f32(bits{n}(i).x != 0u)"
                            : is_signed               ? "from_signed(whole{n}(i))"
                                                      : "from_unsigned(whole{n}(i))";
  const std::string run =
      !in_fours ? "let at = i + min(vec4u(0u, 1u, 2u, 3u), vec4u(count - 1u)) * stride;\n"
                  "  let four = vec4f(load{n}(at.x), load{n}(at.y), load{n}(at.z), load{n}(at.w));\n"
                  "  return select(vec4f(), four, vec4u(0u, 1u, 2u, 3u) < vec4u(count));"
      : bits == 32
          ? "return in{n}[i / 4u];"
          : "let w = in{n}[i / 4u];\n"
            "  return vec4f(from_{half}(w.x), from_{half}(w.x >> 16u), from_{half}(w.y), from_{half}(w.y >> 16u));";
  const std::string binding =
      is_present ? "@group(0) @binding({n}) var<storage, read_write> in{n}: array<{word}>;\n" : "";
  return fmt::format(
      fmt::runtime(binding + "fn bits{n}(i: u32) -> Long {{ return " + raw + "; }}\nfn whole{n}(i: u32) -> Long {{ " +
                   whole + " }}\nfn load{n}(i: u32) -> f32 {{ return " + value +
                   "; }}\nfn run{n}(i: u32, stride: u32, count: u32) -> vec4f {{\n"
                   "  if count == 0u {{ return vec4f(); }}\n  " +
                   run + "\n}}\n"),
      fmt::arg("n", number), fmt::arg("bits", bits), fmt::arg("each", 32 / bits), fmt::arg("half", half_name(dtype)),
      fmt::arg("word", !in_fours    ? "u32"
                       : bits == 32 ? "vec4f"
                                    : "vec2u"));
}

/// `put` stores bits, `store` a value, `store_run` up to four, and `raise` makes a whole number at least that.
std::string result_functions(const Shader& shader) {
  const DType dtype = shader.dtypes[kResult];
  const u32 bits = bits_of(dtype);
  const bool in_fours = has(shader.in_fours, kResult);
  const bool marks = shader.routine == Routine::mark;
  // Other threads may be writing the rest of the word.
  const std::string put = in_fours || marks ? ""
                          : bits == 64      ? "out[2u * i] = bits.x; out[2u * i + 1u] = bits.y;"
                          : bits == 32      ? "out[i] = bits.x;"
                                            : "\n  let shift = i % {each}u * {bits}u;\n"
                                              "  atomicAnd(&out[i / {each}u], ~(((1u << {bits}u) - 1u) << shift));\n"
                                              "  atomicOr(&out[i / {each}u], bits.x << shift);\n";
  const std::string store = bits == 32 ? "bits_from(x)" : "to_{half}(x)";
  const std::string run =
      !in_fours ? "for (var k = 0u; k < count; k++) {{ store(i + k * stride, x[k]); }}"
      : bits == 32
          ? "out[i / 4u] = x;"
          : "out[i / 4u] = vec2u(to_{half}(x.x) | (to_{half}(x.y) << 16u), to_{half}(x.z) | (to_{half}(x.w) << 16u));";
  const char* const plain = bits < 32 || marks ? "atomic<u32>" : "u32";
  return fmt::format(fmt::runtime("@group(0) @binding(0) var<storage, read_write> out: array<{word}>;\n"
                                  "fn put(i: u32, bits: Long) {{ " +
                                  put + " }}\nfn store(i: u32, x: f32) {{ put(i, Long(" + store +
                                  ", 0u)); }}\nfn store_run(i: u32, stride: u32, count: u32, x: vec4f) {{\n  " + run +
                                  "\n}}\nfn raise(i: u32, least: u32) {{ {raise} }}\n"),
                     fmt::arg("bits", bits), fmt::arg("each", 32 / bits), fmt::arg("half", half_name(dtype)),
                     fmt::arg("raise", marks ? "atomicMax(&out[2u * i], least);" : ""),
                     fmt::arg("word", !in_fours    ? plain
                                      : bits == 32 ? "vec4f"
                                                   : "vec2u"));
}

/// `finish` and `finish_run` apply the formula and store the result.
std::string formula_functions(const Shader& shader) {
  std::string one;
  std::string four;
  for (u32 i = 0; i < shader.terms; ++i) {
    const auto [op, operand, reversed] = shader.formula[i];
    const auto call = [&](const std::string& own, const std::string& other) {
      if (!is_binary(op)) return fmt::format("op_{}({})", name_of(op), own);
      return fmt::format("op_{}({}, {})", name_of(op), reversed ? other : own, reversed ? own : other);
    };
    const std::string field = fmt::format("{}[{}]", operand < 4 ? "low" : "high", operand % 4);
    const std::string constant = fmt::format("p.constants[{}][{}]", i / 4, i % 4);
    const bool is_constant = operand == Term::kConstant;
    one += fmt::format("  x = {};\n", call("x", is_constant ? constant : fmt::format("load{}(at.{})", operand, field)));
    four += fmt::format("  y = {};\n  x = vec4f({}, {}, {}, {});\n",
                        is_constant ? fmt::format("vec4f({})", constant)
                                    : fmt::format("run{0}(at.{1}, p.axes[0].{1}, count)", operand, field),
                        call("x.x", "y.x"), call("x.y", "y.y"), call("x.z", "y.z"), call("x.w", "y.w"));
  }
  return fmt::format(
      "fn finish(at: Each, value: f32) {{\n  var x = value;\n{}  store(at.low.x, x);\n}}\n"
      "fn finish_run(at: Each, count: u32, values: vec4f) {{\n  var x = values;\n  var y: vec4f;\n{}"
      "  store_run(at.low.x, p.axes[0].low.x, count, x);\n}}\n",
      one, four);
}

std::string constants_of(const Shader& shader) {
  std::string text;
  const auto number = [&](const char* name, auto value) {
    text += fmt::format("const k{} = {}u;\n", name, static_cast<u32>(value));
  };
  const auto flag = [&](const char* name, bool value) { text += fmt::format("const k{} = {};\n", name, value); };
  number("Threads", shader.threads());
  number("GroupsInRow", webgpu::kGroupsInRow);
  if (shader.routine == Routine::product) {
    number("Side", shader.tile.rows);
    number("Depth", shader.tile.depth);
    number("Stages", shader.tile.stages);
    flag("IsDeep1", has(shader.deep, 1));
    flag("IsDeep2", has(shader.deep, 2));
    return text;
  }
  number("Team", shader.routine == Routine::fold_alone ? 1 : shader.threads());
  number("TopChunk", kTopChunk);
  flag("Lenient", shader.is_lenient);
  flag("Has2", has(shader.present, 2));
  for (const auto& [name, routine] : {std::pair("Routine", shader.routine),
                                      {"Gather", Routine::gather},
                                      {"Mark", Routine::mark},
                                      {"Overlay", Routine::overlay},
                                      {"Softmax", Routine::softmax}})
    number(name, routine);
  for (const auto& [name, fold] : {std::pair("Fold", shader.fold),
                                   {"Squares", Fold::squares},
                                   {"Min", Fold::min},
                                   {"Max", Fold::max},
                                   {"Argmax", Fold::argmax},
                                   {"Digest", Fold::digest},
                                   {"Digests", Fold::digests}})
    number(name, fold);
  return text;
}

std::string parameters_of(const Parameters* fixed) {
  if (fixed == nullptr) return "@group(0) @binding(7) var<uniform> p: Parameters;\n";
  const auto each = [](const Parameters::Each& numbers) {
    return fmt::format("Each(vec4u({}), vec4u({}))", fmt::join(std::span(numbers).first(4), ", "),
                       fmt::join(std::span(numbers).last(4), ", "));
  };
  std::array<std::string, kDims> axes;
  std::ranges::transform(fixed->axes, axes.begin(), each);
  const std::span<const float> constants(fixed->constants);
  return fmt::format(
      "var<private> p: Parameters = Parameters(\n  {}, {}, {}, {:.8e}, Long(), Long({}, {}), Long(), Long(),\n"
      "  array(vec4f({:.8e}), vec4f({:.8e})),\n  {},\n  {},\n  array(\n    {}));\n",
      fixed->items, fixed->rank, fixed->depth, fixed->epsilon, fixed->limit & ~0U, fixed->limit >> 32,
      fmt::join(constants.first(4), ", "), fmt::join(constants.last(4), ", "), each(fixed->base), each(fixed->deep),
      fmt::join(axes, ",\n    "));
}

std::string routine_text(Routine routine) {
  switch (routine) {
    case Routine::map: return std::string(kWgsl_map);
    case Routine::fold_crews:
    case Routine::fold_alone: return fmt::format("{}\n{}", kWgsl_candidates, kWgsl_folds);
    case Routine::top: return fmt::format("{}\n{}", kWgsl_candidates, kWgsl_top);
    case Routine::softmax:
    case Routine::normalise: return std::string(kWgsl_rows);
    case Routine::product: return std::string(kWgsl_product);
    default: return std::string(kWgsl_moves);
  }
}

}  // namespace

std::string wgsl_of(const Shader& shader, const Parameters* fixed) {
  std::string inputs;
  for (u32 number = 1; number < kPosition; ++number) inputs += input_functions(shader, number);
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", constants_of(shader), parameters_of(fixed),
                     routine_text(shader.routine), formula_functions(shader), result_functions(shader), inputs,
                     kWgsl_piece, kWgsl_ops, kWgsl_numbers);
}

}  // namespace troupe::detail::tensor
