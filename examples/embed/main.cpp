// embed: a sentence embedding for each line of token ids.
#include <spdlog/fmt/ranges.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>

#include "model.hpp"
#include "profiling.hpp"
#include "sentences.hpp"

namespace embed {
namespace {

const std::map<std::string, troupe::DType> kDTypeNames{
    {"f32", troupe::DType::f32}, {"f16", troupe::DType::f16}, {"bf16", troupe::DType::bf16}};

struct Arguments {
  std::string folder;
  std::optional<std::string> file;
  std::string dtype = "f32";
  std::string device;
  std::string profile;
  std::size_t memory = troupe::Options{}.memory_limit;
  bool verbose = false;
};

void run(const Arguments& arguments) {
  const std::vector<Sentence> sentences = read_sentences(arguments.file, read_config(arguments.folder));

  troupe::Runtime runtime(arguments.device.empty() ? troupe::best_device() : troupe::find_device(arguments.device),
                          {.memory_limit = arguments.memory, .timeout = std::chrono::hours(1)});
  troupe::Storage storage(runtime);
  troupe::Compute compute(runtime);
  const auto finish_profiling = examples::start_profiling(runtime, arguments.profile);
  Model model(runtime, storage, compute, arguments.folder, kDTypeNames.at(arguments.dtype));
  if (arguments.verbose) {
    fmt::print(stderr, "{} ({}), {}, {} steps\n", runtime.device().name, runtime.device().backend, arguments.dtype,
               compute.info(model.program()).steps);
  }

  for (std::size_t i = 0; i < sentences.size(); ++i) {
    const std::vector<float> embedding = model.embed(sentences[i]);
    if (!std::ranges::all_of(embedding, [](float x) { return std::isfinite(x); })) {
      throw std::runtime_error(fmt::format(
          "the embedding of line {} is not finite: the weights are damaged, or overflow {}", i + 1, arguments.dtype));
    }
    fmt::print("{}\n", fmt::join(embedding, " "));
  }
  finish_profiling();
  if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

}  // namespace
}  // namespace embed

int main(int argc, char** argv) try {
  embed::Arguments arguments;
  CLI::App app("Writes a sentence embedding for each line of token ids, with a model such as all-MiniLM-L6-v2.");
  app.add_option("MODEL", arguments.folder, "The folder with config.json and model.safetensors")->required();
  app.add_option("FILE", arguments.file, "The token ids of a sentence on each line (default: standard input)");
  app.add_option("--dtype", arguments.dtype, "What to compute in (default: f32)")
      ->check(CLI::IsMember(embed::kDTypeNames));
  app.add_option("--device", arguments.device, "Default: a GPU if there is one")
      ->check(CLI::IsMember({"cpu", "cuda", "webgpu"}));
  app.add_option("--memory", arguments.memory, "The memory ceiling, such as 512MiB (default: 1GiB)")
      ->transform(CLI::AsSizeValue(false));
  app.add_flag("--verbose", arguments.verbose, "Write the device and the program's steps to standard error");
  app.add_option("--profile", arguments.profile, examples::kProfileHelp);
  CLI11_PARSE(app, argc, argv);
  if (arguments.file == "-") arguments.file.reset();

  troupe::set_logger(spdlog::stderr_logger_mt("embed"));
  troupe::logger()->set_level(spdlog::level::err);
  embed::run(arguments);
  return 0;
} catch (const troupe::Exception& error) {
  if (error.code() == troupe::Error::out_of_memory) std::cerr << "embed: the memory ceiling (--memory) is too small\n";
  std::cerr << "embed: " << error.what() << '\n';
  return 1;
} catch (const std::exception& error) {
  std::cerr << "embed: " << error.what() << '\n';
  return 1;
}
