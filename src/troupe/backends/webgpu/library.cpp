#include <troupe/backends/webgpu/library.hpp>

#include <dlfcn.h>
#include <spdlog/fmt/fmt.h>

#include <troupe/core/error.hpp>

namespace troupe::detail::webgpu {
namespace {

Library load_library() {
  void* const file = dlopen(TROUPE_WEBGPU_LIBRARY, RTLD_NOW | RTLD_LOCAL);
  if (file == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the text is kept for each thread.
    fail(Error::device_unavailable, fmt::format("wgpu-native is not on the library path ({})", dlerror()));
  }
  const auto resolve = [&]<class Function>(const char* name, Function& function) {
    function = reinterpret_cast<Function>(dlsym(file, name));
    if (function == nullptr) fail(Error::device_unavailable, fmt::format("wgpu-native lacks {}; use version 27", name));
  };
  Library library;
#define TROUPE_WEBGPU_RESOLVE(name) resolve("wgpu" #name, library.name);
#define TROUPE_WEBGPU_RESOLVE_RELEASE(name) TROUPE_WEBGPU_RESOLVE(name##Release)
  TROUPE_WEBGPU_FUNCTIONS(TROUPE_WEBGPU_RESOLVE)
  TROUPE_WEBGPU_OBJECTS(TROUPE_WEBGPU_RESOLVE_RELEASE)
#undef TROUPE_WEBGPU_RESOLVE_RELEASE
#undef TROUPE_WEBGPU_RESOLVE
  return library;
}

}  // namespace

const Library& wgpu() {
  static const Library library = load_library();
  return library;
}

}  // namespace troupe::detail::webgpu
