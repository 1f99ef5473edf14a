// A place where pools can run. `devices()` and `best_device()` make these values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>

namespace troupe {

class Device;

namespace detail {
struct Access;
class Backend;
/// Opens a device with a zeroed arena of that many bytes, or throws.
using OpenBackend = std::unique_ptr<Backend> (*)(const Device&, std::size_t arena_bytes);
}  // namespace detail

/// One device of one back end, usable or not. The keys of its maps differ between back ends, and may change.
class Device {
 public:
  std::string backend;  ///< "cuda", "webgpu" or "cpu".
  int index = 0;        ///< Its number within the back end.
  std::string name;
  bool usable = false;
  std::string reason;                           ///< Why it cannot be used; empty if it can.
  unsigned processors = 0;                      ///< SMs or hardware threads: the largest share that a pool can have.
  std::map<std::string, std::uint64_t> limits;  ///< Such as "memory_bytes".
  std::map<std::string, bool> features;         ///< Such as "cooperative_launch".
  std::map<std::string, std::string> trials;    ///< "allocation", "transfer", "mapping": "ok", or what went wrong.

 private:
  friend detail::Access;
  [[maybe_unused]] detail::OpenBackend open_ = nullptr;
};

}  // namespace troupe
