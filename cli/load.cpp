#include "load.hpp"

#include <spdlog/fmt/fmt.h>
#include <unistd.h>
#include <zlib.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include <troupe/actors/data/convert.hpp>
#include <troupe/actors/storage/format/catalogue.hpp>
#include <troupe/actors/storage/format/refusal.hpp>
#include <troupe/storage.hpp>

namespace troupe::cli {
namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;

struct LoadArguments {
  std::string path;
  std::string device;
  LoadOptions options;
  bool json = false;
};

/// Room for the tensors, for GPUDirect's landing area and for the runtime's own tables.
std::size_t memory_for(const LoadArguments& arguments) {
  const LoadOptions& options = arguments.options;
  std::size_t bytes = 0;
  const detail::storage::Catalogue catalogue = detail::storage::read_catalogue(arguments.path, options.only);
  for (const TensorInfo& tensor : catalogue.contents.tensors) {
    const bool is_cast = options.cast && detail::is_cast_source(tensor.dtype);
    bytes += 256 + (is_cast ? tensor.bytes * bits_of(*options.cast) / bits_of(tensor.dtype) : tensor.bytes);
  }
  return bytes + bytes / 64 + 96 * kMiB;
}

void show_progress(const Model& model) {
  constexpr std::size_t kWidth = 30;
  for (LoadProgress now; !now.finished; std::this_thread::sleep_for(std::chrono::milliseconds(30))) {
    now = model.progress();
    const std::size_t filled = now.bytes != 0 ? now.bytes_arrived * kWidth / now.bytes : 0;
    std::cerr << fmt::format("\r[{:<{}}] {} of {} MiB, {} of {} tensors", std::string(filled, '#'), kWidth,
                             now.bytes_arrived / kMiB, now.bytes / kMiB, now.tensors_arrived, now.tensors);
  }
  std::cerr << "\r\033[K";
}

std::uint32_t checksum(Runtime& runtime, View<std::byte> view) {
  uLong crc = crc32(0, nullptr, 0);
  for (std::size_t at = 0; at < view.size(); at += 16 * kMiB) {
    const std::vector<std::byte> part = runtime.read(view.subview(at, std::min(view.size() - at, 16 * kMiB)));
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(part.data()), part.size());
  }
  return static_cast<std::uint32_t>(crc);
}

double seconds_of(const LoadReport& report) { return std::chrono::duration<double>(report.time).count(); }

std::string as_json(Runtime& runtime, const Model& model) {
  const LoadReport report = model.wait();
  const ModelContents contents = model.contents();
  nlohmann::ordered_json all{{"device", runtime.device().name},     {"bytes", model.progress().bytes},
                             {"seconds", seconds_of(report)},       {"paths", nlohmann::json::object()},
                             {"refused", nlohmann::json::object()}, {"metadata", nlohmann::json(contents.metadata)},
                             {"tensors", nlohmann::json::array()}};
  for (const auto& [path, bytes] : report.bytes) all["paths"][name_of(path)] = bytes;
  for (const auto& [path, reason] : report.refused) all["refused"][name_of(path)] = reason;
  for (const TensorInfo& tensor : contents.tensors) {
    all["tensors"].push_back({{"name", tensor.name},
                              {"dtype", name_of(tensor.dtype)},
                              {"shape", tensor.shape},
                              {"crc32", checksum(runtime, model.at(tensor.name).view())}});
  }
  return all.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

std::string as_text(const Runtime& runtime, const Model& model) {
  const LoadReport report = model.wait();
  std::string text;
  const ModelContents contents = model.contents();
  for (const TensorInfo& tensor : contents.tensors) {
    text += fmt::format("{:<12}{:<24} {}\n", name_of(tensor.dtype), fmt::format("[{}]", fmt::join(tensor.shape, ", ")),
                        detail::storage::quote(tensor.name, tensor.name.size()));
  }
  const LoadProgress total = model.progress();
  text += fmt::format("{} tensors, {} bytes, on {} in {:.1f} ms: {:.2f} GB/s\n", total.tensors, total.bytes,
                      runtime.device().name, 1e3 * seconds_of(report), total.bytes / seconds_of(report) / 1e9);
  for (const auto& [path, bytes] : report.bytes) text += fmt::format("{}: {} bytes\n", name_of(path), bytes);
  for (const auto& [path, reason] : report.refused) text += fmt::format("{}: not used: {}\n", name_of(path), reason);
  return text;
}

Runtime runtime_for(const LoadArguments& arguments) {
  // The headers come first, so a bad file is refused before any device is opened.
  const std::size_t memory = memory_for(arguments);
  const Device device = arguments.device.empty() ? best_device() : find_device(arguments.device);
  try {
    return Runtime(device, {.memory_limit = memory});
  } catch (const Exception& error) {
    throw std::runtime_error(fmt::format("{} needs {} MiB on {}, but {}; --only and --cast can make that less",
                                         detail::storage::quote_path(arguments.path), memory / kMiB, device.name,
                                         detail::particulars_of(error)));
  }
}

std::string load(const LoadArguments& arguments) {
  Runtime runtime = runtime_for(arguments);
  Storage storage(runtime);
  const Model model = storage.load(arguments.path, arguments.options);
  if (isatty(STDERR_FILENO) != 0) show_progress(model);
  return arguments.json ? as_json(runtime, model) : as_text(runtime, model);
}

/// An option that takes one of those values by its name, in either case.
template <class T>
void add_choice(CLI::App& command, const char* flag, std::optional<T>& chosen, const std::vector<T>& values,
                const char* help) {
  std::map<std::string, T> named;
  for (const T value : values) named[boost::to_lower_copy(std::string(name_of(value)))] = value;
  command
      .add_option_function<std::string>(
          flag, [&chosen, named](const std::string& name) { chosen = named.at(name); }, help)
      ->transform(CLI::IsMember(named, CLI::ignore_case));
}

}  // namespace

void add_load_command(CLI::App& app) {
  const auto arguments = std::make_shared<LoadArguments>();
  CLI::App& command =
      *app.add_subcommand("load", "Load a model into device memory, and print its tensors and the rate");
  command.add_option("PATH", arguments->path, "A safetensors file, an index of shards, or a folder with either")
      ->required();
  add_choice(command, "--cast", arguments->options.cast, {DType::bf16, DType::f16, DType::f32},
             "Convert F32, F16, BF16 and FP8 to this");
  command.add_option("--only", arguments->options.only, "Load this tensor; may be repeated")->allow_extra_args(false);
  add_choice(command, "--via", arguments->options.via, {DiskPath::page_cache, DiskPath::direct, DiskPath::gpudirect},
             "The path to the disk to try first");
  command.add_option("--device", arguments->device, "Default: a GPU if there is one")
      ->check(CLI::IsMember({"cpu", "cuda", "webgpu"}));
  command.add_flag("--json", arguments->json, "Print JSON, with each tensor's CRC-32 as read back from the device");
  command.callback([arguments] { std::cout << load(*arguments); });
}

}  // namespace troupe::cli
