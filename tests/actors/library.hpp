// The fixture of the storage actor's tests.
#pragma once

#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/use_future.hpp>
#include <random>
#include <thread>
#include <troupe/actors/storage/arrivals.hpp>
#include <troupe/storage.hpp>

#include "actors/patrons.hpp"
#include "backends/on_each_backend.hpp"
#include "source/scratch_folder.hpp"

namespace library {

namespace asio = boost::asio;
namespace fs = std::filesystem;
using namespace std::chrono_literals;
using troupe::DiskPath;
using troupe::DType;
using troupe::ErrorCode;
using troupe::Model;
using troupe::Tensor;
using troupe::View;

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;

struct Stored {
  std::string name;
  DType dtype;
  std::vector<std::uint64_t> shape;
  std::string bytes;
};

inline std::string random_bytes(std::size_t count, std::mt19937_64& random) {
  std::string bytes(count + 7, '\0');
  for (std::size_t at = 0; at < count; at += 8) {
    const std::uint64_t word = random();
    std::memcpy(&bytes[at], &word, 8);
  }
  bytes.resize(count);
  return bytes;
}

/// The start of a safetensors file, with that many spaces to move the data. The entries are not in the data's order.
inline std::string header_for(const std::vector<Stored>& tensors, std::size_t spaces = 0) {
  std::string entries;
  std::uint64_t at = 0;
  for (const Stored& tensor : tensors) {
    std::string shape;
    std::uint64_t bits = bits_of(tensor.dtype);
    for (const std::uint64_t size : tensor.shape) {
      shape += (shape.empty() ? "" : ",") + std::to_string(size);
      bits *= size;
    }
    const std::string entry = '"' + tensor.name + R"(":{"dtype":")" + name_of(tensor.dtype) + R"(","shape":[)" + shape +
                              R"(],"data_offsets":[)" + std::to_string(at) + "," + std::to_string(at + bits / 8) + "]}";
    entries = entry + (entries.empty() ? "" : ",") + entries;
    at += bits / 8;
  }
  const std::string json = "{" + entries + "}" + std::string(spaces, ' ');
  const std::uint64_t length = json.size();
  return std::string(reinterpret_cast<const char*>(&length), 8) + json;
}

inline std::string contents_of(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

/// Says where two long strings differ, without printing them.
inline testing::AssertionResult same_bytes(const std::string& got, const std::string& expected) {
  if (got == expected) return testing::AssertionSuccess();
  return testing::AssertionFailure() << got.size() << " bytes for " << expected.size() << ", first different at "
                                     << std::ranges::mismatch(got, expected).in1 - got.begin();
}

template <class Condition>
[[nodiscard]] bool eventually(Condition condition) {
  for (const auto deadline = std::chrono::steady_clock::now() + 30s; !condition(); std::this_thread::sleep_for(500us)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

/// Makes a runtime and a storage actor when a test first uses them. Its staging memory and cache are small, so that
/// little data goes round them many times.
class Library : public OnEachBackend {
 protected:
  troupe::Runtime& runtime() {
    if (!runtime_) runtime_ = std::make_unique<troupe::Runtime>(device(), options);
    return *runtime_;
  }
  troupe::Storage& storage() {
    storage_options.processors = on_gpu() ? 0 : std::min(2U, device().processors);
    if (!storage_) storage_ = std::make_unique<troupe::Storage>(runtime(), storage_options);
    return *storage_;
  }
  const troupe::RunningPool<Patrons>& patrons() {
    if (!patrons_) patrons_ = runtime().start<Patrons>();
    return *patrons_;
  }
  void end_storage() { storage_.reset(); }
  void end_runtime() {
    patrons_.reset();
    runtime_.reset();
  }
  [[nodiscard]] bool on_gpu() const { return device().backend == "cuda"; }

  Stored random_tensor(const std::string& name, DType dtype, std::uint64_t elements) {
    return {name, dtype, {elements}, random_bytes(elements * bits_of(dtype) / 8, random)};
  }
  fs::path write_model(const std::vector<Stored>& tensors, std::size_t spaces = 0,
                       const char* name = "model.safetensors") {
    std::string bytes = header_for(tensors, spaces);
    for (const Stored& tensor : tensors) bytes += tensor.bytes;
    return folder.write(name, bytes);
  }

  View<std::byte> buffer_with(const std::string& bytes) {
    const auto view = runtime().allocate<std::byte>(bytes.size());
    runtime().write(view, std::as_bytes(std::span(bytes)));
    return view;
  }
  std::string bytes_in(View<std::byte> view) {
    std::string bytes(view.size(), '\0');
    if (const ErrorCode code = runtime().try_read(view, std::as_writable_bytes(std::span(bytes)))) {
      throw troupe::Exception(code);
    }
    return bytes;
  }
  void expect_loaded(const Model& model, const std::vector<Stored>& tensors) {
    EXPECT_EQ(model.tensors().size(), tensors.size());
    for (const Stored& stored : tensors) {
      const Tensor tensor = model.at(stored.name);
      EXPECT_EQ(tensor.dtype(), stored.dtype) << stored.name;
      EXPECT_TRUE(tensor.shape() == troupe::detail::storage::folded_shape(stored.shape)) << stored.name;
      EXPECT_TRUE(same_bytes(bytes_in(tensor.view()), stored.bytes)) << stored.name;
    }
  }

  /// Pools hold a few pages for messages until they park, so that much is allowed for.
  void expect_memory_back_to(std::size_t before) {
    EXPECT_TRUE(eventually([&] { return runtime().stats().memory_used <= before + 32 * kKiB; }))
        << runtime().stats().memory_used << " bytes are in use, and " << before << " were";
  }
  std::size_t memory_in_use() {
    storage();
    return runtime().stats().memory_used;
  }

  troupe::Options options{.memory_limit = 64 * kMiB};
  troupe::StorageOptions storage_options{.threads = 2, .staging_bytes = kMiB, .cache_bytes = kMiB};
  ScratchFolder folder;
  std::mt19937_64 random{20261226};  // NOLINT(bugprone-random-generator-seed): failures must repeat
  asio::io_context io;

 private:
  std::unique_ptr<troupe::Runtime> runtime_;
  std::unique_ptr<troupe::Storage> storage_;
  std::optional<troupe::RunningPool<Patrons>> patrons_;
};

}  // namespace library
