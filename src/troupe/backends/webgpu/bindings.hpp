// What every shader has in common. It needs no header of wgpu-native's.
#pragma once

#include <troupe/kernels/base.hpp>

namespace troupe::detail::webgpu {

/// Every pipeline has these storage bindings, then one for the word of faults, and then its parameters.
inline constexpr u32 kBindings = 6;
inline constexpr u32 kParameterBytes = 512;
inline constexpr u32 kWorkgroupBytes = 32 << 10;

/// Workgroups are numbered along rows of so many, and a shader must leave out those past its last.
inline constexpr u32 kGroupsInRow = 32768;

}  // namespace troupe::detail::webgpu
