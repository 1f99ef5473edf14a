#include <troupe/backends/compile.hpp>

#include <troupe/backends/source/agreement.hpp>
#include <troupe/backends/source/build.hpp>
#include <troupe/core/error.hpp>

namespace troupe::detail {

#ifndef TROUPE_WITH_CUDA
std::unique_ptr<Compiler> cuda_compiler(const Device& /*device*/) {
  fail(Error::no_compiler, "troupe was built without CUDA; build it again with nvcc 12.8 or newer");
}
#endif

Compiled compile_pool(const Device& device, const Source& source, const CacheOptions& cache, std::string_view interface,
                      std::vector<TypeInfo> (*describe)()) {
  if (device.backend != "cuda") {
    fail(Error::no_compiler, "a pool from source needs a GPU; for the CPU, build it in with troupe_add_pool");
  }
  const std::unique_ptr<Compiler> compiler = cuda_compiler(device);
  const auto built = std::make_shared<const Built>(build(*compiler, source, cache));
  check_agreement(source.pool, interface, compiler->interface_in(built->code));

  const std::span code(reinterpret_cast<const unsigned char*>(built->code.data()), built->code.size());
  return {{built->pool.c_str(), nullptr, code, describe, built}, device.backend, device.name, built->cached};
}

}  // namespace troupe::detail
