#include <troupe/backends/probe.hpp>

#include <spdlog/fmt/fmt.h>

#include <functional>
#include <numeric>
#include <vector>

#include <troupe/core/error.hpp>
#include <troupe/kernels/address.hpp>
#include <troupe/kernels/mirror.hpp>

namespace troupe::detail {
namespace {

constexpr std::size_t kTrialBytes = std::size_t{1} << 20;

void try_transfer(Backend& backend) {
  std::vector<u32> sent(kTrialBytes / sizeof(u32));
  std::iota(sent.begin(), sent.end(), 1U);
  std::vector<u32> received(sent.size());
  backend.upload(0, std::as_bytes(std::span(sent)));
  if (Mirror* mirror = backend.mirror()) check(mirror->send(0, kTrialBytes), "an upload");
  backend.download(0, std::as_writable_bytes(std::span(received)));
  if (received != sent) fail(Error::device_unavailable, "bytes copied to the device came back changed");
}

void try_mapping(const Provider& provider, Backend& backend) {
  auto* const word = new (backend.map(sizeof(u32))) u32{41};
  provider.increment(backend, *word);
  if (*word != 42) fail(Error::device_unavailable, "the host and the device do not see the same mapped memory");
}

void record_trial(Device& device, const char* name, const std::function<void()>& trial) {
  const std::string failure = failure_of(std::cref(trial));
  device.trials[name] = failure.empty() ? "ok" : failure;
  if (device.reason.empty()) device.reason = failure;
}

}  // namespace

Device probe(const Provider& provider, int index, Purpose purpose, const DeviceOptions& options) {
  Device device;
  device.backend = provider.name;
  device.index = index;
  device.name = "none";
  device.reason = failure_of([&] {
    if (const int count = provider.count(); index >= count) {
      fail(Error::device_unavailable, fmt::format("there is no such device; the highest index is {}", count - 1));
    }
    provider.describe(device, options);
    if (purpose == Purpose::use_by_default && device.features.contains("software") && device.features["software"])
      fail(Error::device_unavailable, device.name + " is a software adapter");
  });
  if (!device.reason.empty()) return device;

  std::unique_ptr<Backend> backend;
  record_trial(device, "allocation", [&] { backend = Access::opener(device)(device, kTrialBytes); });
  if (!backend) return device;
  record_trial(device, "transfer", [&] { try_transfer(*backend); });
  record_trial(device, "mapping", [&] { try_mapping(provider, *backend); });
  device.usable = device.reason.empty();
  if (device.usable && purpose != Purpose::listing && provider.keep_warm != nullptr) provider.keep_warm(index);
  return device;
}

}  // namespace troupe::detail
