#include <troupe/backends/source/compiler.hpp>

#include <cuda.h>
#include <spdlog/fmt/fmt.h>

#include <troupe/backends/cuda/cubin.hpp>
#include <troupe/backends/cuda/nvrtc.hpp>
#include <troupe/backends/cuda/supplied_headers.hpp>
#include <troupe/core/error.hpp>

namespace troupe::detail {
namespace {

/// Takes the source's name and the pool's.
constexpr std::string_view kPoolModule = R"(#include "{0}"
#include <troupe/kernels/entry.hpp>
#include <troupe/kernels/interface.hpp>
using TroupePoolFromSource = {1};
TROUPE_POOL_ENTRY(TroupePoolFromSource)
extern "C" {{ __device__ auto troupe_interface = troupe::detail::interface_text<TroupePoolFromSource>(); }}
)";

/// The embedded headers and the driver that troupe demands both go with this major version.
const cuda::Nvrtc& nvrtc() {
  static const cuda::Nvrtc library(fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000));
  return library;
}

/// The code is for one model, so it may use the features that are not passed on to later ones.
std::string architecture_of(const Device& device) {
  const auto major = device.limits.find("compute_capability_major");
  const auto minor = device.limits.find("compute_capability_minor");
  if (major == device.limits.end() || minor == device.limits.end()) {
    fail(Error::device_unavailable, "the device's architecture is not known: " + device.reason);
  }
  return fmt::format("sm_{}{}{}", major->second, minor->second, major->second >= 9 ? "a" : "");
}

class NvrtcCompiler final : public Compiler {
 public:
  explicit NvrtcCompiler(const Device& device)
      : options_{"--gpu-architecture=" + architecture_of(device), "--std=c++20", "-default-device", "--device-int128",
                 "--no-source-include"} {
    // From 12.9 on, NVRTC would keep a second copy in the driver's cache.
    if (nvrtc().version() >= 12090) options_.emplace_back("--no-cache");
  }

  [[nodiscard]] std::string identity() const override {
    std::string text = fmt::format("NVRTC {} of {} bytes\n{}\n{}", nvrtc().version(), nvrtc().file_bytes(),
                                   cuda::supplied_headers_digest(), kPoolModule);
    for (const std::string& option : options_) text += option + '\n';
    return text;
  }

  [[nodiscard]] bool supplies(std::string_view header) const override { return cuda::is_supplied(header); }

  [[nodiscard]] std::string compile(const Unit& unit) const override {
    std::vector<SourceFile> headers = cuda::supplied_headers();
    headers.insert(headers.end(), unit.files.begin(), unit.files.end());
    std::vector<std::string> options = options_;
    for (const std::string& definition : unit.definitions) options.push_back("--define-macro=" + definition);
    const SourceFile main{"troupe_pool.cu", fmt::format(kPoolModule, unit.files.front().name, unit.pool)};
    return nvrtc().compile(main, headers, options);
  }

  [[nodiscard]] std::string_view interface_in(std::string_view code) const override {
    const std::string_view text = cuda::initial_value(code, "troupe_interface");
    return text.substr(0, text.find('\0'));
  }

 private:
  std::vector<std::string> options_;
};

}  // namespace

std::unique_ptr<Compiler> cuda_compiler(const Device& device) { return std::make_unique<NvrtcCompiler>(device); }

}  // namespace troupe::detail
