// Compiling a pool at run time. A program that does so links troupe::source.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/core/compiled_pool.hpp>
#include <troupe/core/device.hpp>
#include <troupe/core/type_info.hpp>
#include <troupe/kernels/interface.hpp>

namespace troupe {

/// The code of a pool: what `troupe_add_pool` would take as a header. Set `text` or `file`.
struct Source {
  /// The pool's type as the source names it, such as "Bank".
  std::string pool{};
  std::string text{};
  std::filesystem::path file{};
  /// Searched in order, after the headers that troupe supplies.
  std::vector<std::filesystem::path> include_folders{};
  /// Macros, each as "NAME" or "NAME=value".
  std::vector<std::string> definitions{};
};

struct CacheOptions {
  /// Empty means troupe/ in $XDG_CACHE_HOME, or else in ~/.cache.
  std::filesystem::path folder{};
  /// The most bytes to keep; the entries unused for longest go first. Zero turns the cache off.
  std::size_t limit = std::size_t{256} << 20;
};

namespace detail {

Compiled compile_pool(const Device& device, const Source& source, const CacheOptions& cache, std::string_view interface,
                      std::vector<TypeInfo> (*describe)());

}  // namespace detail

/// Compiles a pool for a GPU, which takes seconds, or finds it in the cache. `P` is the program's view of the pool,
/// whose handlers need only be declared. Any thread may call it, and it does not touch the device. Throws
/// `compile_error` with the compiler's text, `interface_mismatch` if the source's types are not those of `P`,
/// `no_compiler` for the CPU or without NVRTC, `file_error` and `invalid_argument`. A failing cache is only logged.
template <class P>
[[nodiscard]] CompiledPool<P> compile(const Device& device, const Source& source, const CacheOptions& cache = {}) {
  static constexpr auto kInterface = detail::interface_text<P>();
  return detail::Access::make<CompiledPool<P>>(
      detail::compile_pool(device, source, cache, kInterface.letters, [] { return detail::describe_pool(P{}); }));
}

}  // namespace troupe
