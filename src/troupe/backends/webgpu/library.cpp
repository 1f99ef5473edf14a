#include <troupe/backends/webgpu/library.hpp>

#include <spdlog/fmt/fmt.h>

#include <troupe/core/error.hpp>
#include <troupe/core/shared_library.hpp>

namespace troupe::detail::webgpu {
namespace {

Library load_library() {
  const SharedLibrary file(TROUPE_WEBGPU_LIBRARY, Error::device_unavailable, "wgpu-native",
                           "wgpu-native 27 is not on the library path");
  Library library;
#define TROUPE_WEBGPU_RESOLVE(name) file.find("wgpu" #name, library.name);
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
