// CUDA calls that an application might make with no thought of troupe.
#pragma once

#include <vector>

namespace application {

struct Call {
  const char* name;
  /// Returns null, or what went wrong.
  const char* (*make)();
};

/// Sets up the CUDA runtime on that device, which takes long with or without troupe, and returns the calls.
std::vector<Call> calls_on(int device);

}  // namespace application
