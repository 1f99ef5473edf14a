// The base of a suite that runs on every back end.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <string>

#include <troupe/backends/devices.hpp>
#include <troupe/core/error.hpp>

/// Skips, with the reason, where there is no GPU. TROUPE_REQUIRE_GPU=1 makes that a failure for CUDA, and
/// TROUPE_REQUIRE_WEBGPU=1 for WebGPU. With "webgpu_cut" the profile is so small that most work meets its limits.
inline void find_or_skip(const std::string& backend, troupe::Device& device) {
  const bool is_webgpu = backend.starts_with("webgpu");
  const troupe::DeviceOptions cut{.binding_bytes = 64 << 10, .transfer_bytes = 16 << 10, .queue_operations = 5};
  try {
    device = backend == "webgpu_cut" ? troupe::find_device("webgpu", 0, cut) : troupe::find_device(backend);
  } catch (const troupe::Exception& error) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe)
    const char* const required = std::getenv(is_webgpu ? "TROUPE_REQUIRE_WEBGPU" : "TROUPE_REQUIRE_GPU");
    if (backend == "cpu" || (required != nullptr && std::string(required) == "1")) FAIL() << error.what();
    GTEST_SKIP() << error.what();
  }
}

class OnEachBackend : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { find_or_skip(GetParam(), device_); }

  [[nodiscard]] const troupe::Device& device() const { return device_; }

 private:
  troupe::Device device_;
};

#define TROUPE_ON_MACHINES(Suite, ...) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(__VA_ARGS__), [](const auto& test) { return test.param; })
/// Those that run users' actors on the device itself.
#define TROUPE_ON_EACH_BACKEND(Suite) TROUPE_ON_MACHINES(Suite, "cpu", "cuda")
#define TROUPE_ON_WEBGPU_TOO(Suite) TROUPE_ON_MACHINES(Suite, "cpu", "cuda", "webgpu")

/// Matches a callable that throws that error, with `text` in its message.
inline auto FailsWith(troupe::Error error, const std::string& text) {
  return testing::Throws<troupe::Exception>(
      testing::AllOf(testing::Property(&troupe::Exception::code, troupe::make_error_code(error)),
                     testing::Property(&std::exception::what, testing::HasSubstr(text))));
}
